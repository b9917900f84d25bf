"""The spectral radius by SciPy's ARPACK. Drawing the matrix, which echoform's time includes, is left out."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

# Eigenvalues wanted, and vectors kept. With few of either, ARPACK settles on one that is not the largest.
SETTINGS = [(1, 20), (1, 40), (2, 40), (6, 40), (6, 60), (6, 100), (20, 100)]
TOLERANCE = 1e-8


def radii(matrices: list[scipy.sparse.csr_array], wanted: int, kept: int) -> list[float]:
    start = np.random.default_rng(0).standard_normal(matrices[0].shape[0])
    solve = partial(scipy.sparse.linalg.eigs, k=wanted, ncv=kept, v0=start, tol=TOLERANCE, return_eigenvectors=False)
    return [float(np.abs(solve(matrix)).max()) for matrix in matrices]


def build(nodes: int, matrices: list[list[list[float]]]) -> dict[str, Callable[[], object]]:
    """Every setting that finds the radius of all the matrices, which echoform has scaled to 1."""
    entries = [np.array(matrix).T for matrix in matrices]
    sparse = [scipy.sparse.csr_array((each[2], each[:2].astype(np.int32)), (nodes, nodes)) for each in entries]
    calls = {f"ARPACK (k = {wanted}, ncv = {kept})": partial(radii, sparse, wanted, kept) for wanted, kept in SETTINGS}
    return {name: call for name, call in calls.items() if np.allclose(call(), 1.0, rtol=TOLERANCE, atol=0.0)}
