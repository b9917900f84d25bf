"""The conceptor operations in NumPy and SciPy.

Where a formula can be written in more than one natural way, each is a peer, and the fastest counts.
Their cost does not depend on what the signals hold, so these are sines of the same shape as echoform's.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.linalg
import scipy.sparse
from numpy.typing import NDArray

Array = NDArray[np.float64]
Peers = dict[str, Callable[[], object]]

APERTURE = 100.0
LOADING_WASHOUT = 500
FREE_WASHOUT = 200
# A shortcut counts wherever it is this close to the general formula.
AGREEMENT = 1e-6
# Above this size, a dense recurrent matrix is far slower than a sparse one.
DENSE_UP_TO = 333


def ridge(gram: Array, cross: Array, penalty: float) -> Array:
    """cross · (gram + penalty · I)⁻¹."""
    factor = scipy.linalg.cho_factor(gram + penalty * np.eye(len(gram)), check_finite=False)
    return np.asarray(scipy.linalg.cho_solve(factor, cross.T, check_finite=False).T)


def conceptor(correlation: Array, aperture: float) -> Array:
    return ridge(correlation, correlation, aperture**-2)


def and_by_solve(first: Array, second: Array) -> Array:
    """C · (C + B − B·C)⁻¹ · B, which holds unless the null spaces meet."""
    return np.asarray(first @ np.linalg.solve(first + second - second @ first, second))


def and_by_cholesky(first: Array, second: Array) -> Array:
    """(C⁻¹ + B⁻¹ − I)⁻¹ on lower triangles, which holds at full rank."""

    def inverse(matrix: Array) -> Array:
        factor, failed_pivot = scipy.linalg.lapack.dpotrf(matrix, lower=True)
        if failed_pivot:
            raise np.linalg.LinAlgError("not positive definite")
        return np.asarray(scipy.linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0])

    # A transpose is in LAPACK's order already.
    inner = inverse(first.T)
    inner += inverse(second.T)
    np.fill_diagonal(inner, inner.diagonal() - 1)
    lower = inverse(inner)
    whole = lower + lower.T
    np.fill_diagonal(whole, lower.diagonal())
    return whole


def and_by_eigh(first: Array, second: Array) -> Array:
    """The range-intersection formula, which holds at any rank."""
    size = len(first)
    tolerance = size * np.finfo(np.float64).eps
    inner, nulls = -np.eye(size), []
    for matrix in (first, second):
        values, vectors = np.linalg.eigh(matrix)
        kept = values > tolerance * values[-1]
        root = vectors[:, kept] / np.sqrt(values[kept])
        inner += root @ root.T
        nulls.append(vectors[:, ~kept])
    null = np.hstack(nulls)
    if null.size == 0:
        return np.asarray(np.linalg.inv(inner))
    values, vectors = np.linalg.eigh(null @ null.T)
    basis = vectors[:, values <= tolerance * values[-1]]
    return np.asarray(basis @ np.linalg.solve(basis.T @ inner @ basis, basis.T))


def de_morgan(conjunction: Callable[[Array, Array], Array], first: Array, second: Array) -> Array:
    identity = np.eye(len(first))
    return identity - conjunction(identity - first, identity - second)


def logic(operation: str, nodes: int, samples: int, decades: float, seed: int) -> Peers:
    sizes = 10 ** (-decades * np.arange(samples) / samples)
    clouds = np.random.default_rng(seed).normal(size=(2, nodes, samples)) * sizes
    pair = [conceptor(states @ states.T / samples, 2 + 10 * decades) for states in clouds]
    forms = {"NumPy (eigh)": and_by_eigh, "NumPy (one solve)": and_by_solve, "SciPy (Cholesky)": and_by_cholesky}
    calls = {
        name: partial(de_morgan, form, *pair) if operation == "or" else partial(form, *pair)
        for name, form in forms.items()
    }
    truth = calls["NumPy (eigh)"]()

    def is_right(call: Callable[[], Array]) -> bool:
        try:
            return np.allclose(call(), truth, rtol=0.0, atol=AGREEMENT)
        except np.linalg.LinAlgError:
            return False

    return {name: call for name, call in calls.items() if is_right(call)}


class Memory:
    """A reservoir with ten connections per node, and four patterns loaded into it."""

    def __init__(self, nodes: int, channels: int, steps: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.original = rng.normal(size=(nodes, nodes)) * (rng.random((nodes, nodes)) < 10 / nodes) * 1.2 / 10**0.5
        self.input = rng.normal(size=(nodes, channels)) * 1.7 / channels**0.5
        self.bias = rng.normal(size=nodes)
        self.signals = np.sin(np.arange(steps)[:, None] * rng.uniform(0.4, 1.2, (4, 1, channels)))
        self.load(scipy.sparse.csr_array(self.original))

    def load(self, original: Array | scipy.sparse.csr_array) -> None:
        """`original` is the unloaded recurrent matrix, dense or sparse. States are rows."""
        nodes, channels = self.input.shape
        earlier_gram, current_gram = np.zeros((nodes, nodes)), np.zeros((nodes, nodes))
        recurrent_cross, readout_cross = np.zeros((nodes, nodes)), np.zeros((channels, nodes))
        self.conceptors = []
        for signal in self.signals:
            targets = signal @ self.input.T
            states, state = np.empty_like(targets), np.zeros(nodes)
            for target, row in zip(targets, states, strict=True):
                target += original @ state
                state = np.tanh(target + self.bias, out=row)
            earlier, current = states[LOADING_WASHOUT - 1 : -1], states[LOADING_WASHOUT:]
            gram = current.T @ current
            current_gram += gram
            earlier_gram += earlier.T @ earlier
            recurrent_cross += targets[LOADING_WASHOUT:].T @ earlier
            readout_cross += signal[LOADING_WASHOUT:].T @ current
            self.correlation, self.start = gram / len(current), state
            self.conceptors.append(conceptor(self.correlation, APERTURE))
        self.recurrent = ridge(earlier_gram, recurrent_cross, 1e-4)
        self.readout = ridge(current_gram, readout_cross, 1e-2)

    def generate(self, matrix: Array, steps: int) -> Array:
        """The outputs after the washout. W·C is formed once, so a step is one product."""
        states, weights = np.empty((FREE_WASHOUT + steps, len(matrix))), self.recurrent @ matrix
        state = self.start
        for row in states:
            np.dot(weights, state, out=row)
            row += self.bias
            state = np.tanh(row, out=row)
        return states[FREE_WASHOUT:] @ (self.readout @ matrix).T

    def attenuations(self, apertures: Array, steps: int) -> Array:
        """The conceptors share their eigenvectors, so all apertures run as the rows of one matrix."""
        values, vectors = np.linalg.eigh(self.correlation)
        values = np.maximum(values, 0.0)
        gains, weights = values / (values + apertures[:, None] ** -2), (self.recurrent @ vectors).T.copy()
        filtered = gains * (self.start @ vectors)
        states, energies = np.empty_like(gains), np.zeros_like(gains)
        for step in range(FREE_WASHOUT + steps):
            np.dot(filtered, weights, out=states)
            states += self.bias
            np.dot(np.tanh(states, out=states), vectors, out=filtered)
            if step >= FREE_WASHOUT:
                energies += filtered * filtered
            filtered *= gains
        return np.asarray((energies * (1 - gains) ** 2).sum(axis=1) / energies.sum(axis=1))


def load_patterns(nodes: int, channels: int, steps: int, seed: int) -> Peers:
    memory = Memory(nodes, channels, steps, seed)
    peers: Peers = {"SciPy (sparse)": partial(memory.load, scipy.sparse.csr_array(memory.original))}
    if nodes <= DENSE_UP_TO:
        peers["NumPy"] = partial(memory.load, memory.original)
    return peers


def generate(nodes: int, channels: int, steps: int, seed: int) -> Peers:
    memory = Memory(nodes, channels, steps, seed)
    return {"NumPy": lambda: memory.generate(memory.conceptors[-1], 2000)}


def aperture_sweep(nodes: int, channels: int, steps: int, seed: int) -> Peers:
    memory = Memory(nodes, channels, steps, seed)
    return {"NumPy": lambda: memory.attenuations(10 ** (np.arange(20) / 4), 500)}
