"""The documented conceptor formulas in NumPy and SciPy.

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
# Above this size, the forms that are far from the fastest are left out.
ALL_FORMS_UP_TO = 333


def ridge(gram: Array, cross: Array, penalty: float) -> Array:
    """cross · (gram + penalty · I)⁻¹."""
    factor = scipy.linalg.cho_factor(gram + penalty * np.eye(len(gram)), check_finite=False)
    return np.asarray(scipy.linalg.cho_solve(factor, cross.T, check_finite=False).T)


def conceptor(correlation: Array, aperture: float) -> Array:
    return ridge(correlation, correlation, aperture**-2)


def and_by_svd(first: Array, second: Array) -> Array:
    """The range-intersection formula, call for call."""
    nulls = np.hstack([scipy.linalg.null_space(first), scipy.linalg.null_space(second)])
    basis = scipy.linalg.null_space(nulls @ nulls.T)
    inner = np.linalg.pinv(first) + np.linalg.pinv(second) - np.eye(len(first))
    return np.asarray(basis @ np.linalg.solve(basis.T @ inner @ basis, basis.T))


def and_by_eigh(first: Array, second: Array) -> Array:
    """The same formula with one symmetric decomposition per matrix, and no intersection at full rank."""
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
    forms = {"NumPy (eigh)": and_by_eigh}
    if nodes <= ALL_FORMS_UP_TO:
        forms["NumPy (SVD)"] = and_by_svd
    if operation == "or":
        return {name: partial(de_morgan, form, *pair) for name, form in forms.items()}
    return {name: partial(form, *pair) for name, form in forms.items()}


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

    def run(self, matrix: Array, steps: int) -> tuple[Array, Array]:
        """The unfiltered and the filtered states after the washout."""
        unfiltered, filtered = np.empty((2, FREE_WASHOUT + steps, len(matrix)))
        state = self.start
        for before, after in zip(unfiltered, filtered, strict=True):
            state = np.dot(matrix, np.tanh(self.recurrent @ state + self.bias, out=before), out=after)
        return unfiltered[FREE_WASHOUT:], filtered[FREE_WASHOUT:]

    def attenuation(self, aperture: float) -> float:
        unfiltered, filtered = self.run(conceptor(self.correlation, aperture), 500)
        return float(np.linalg.norm(unfiltered - filtered) / np.linalg.norm(unfiltered)) ** 2


def load_patterns(nodes: int, channels: int, steps: int, seed: int) -> Peers:
    memory = Memory(nodes, channels, steps, seed)
    peers: Peers = {"SciPy (sparse)": partial(memory.load, scipy.sparse.csr_array(memory.original))}
    if nodes <= ALL_FORMS_UP_TO:
        peers["NumPy"] = partial(memory.load, memory.original)
    return peers


def generate(nodes: int, channels: int, steps: int, seed: int) -> Peers:
    memory = Memory(nodes, channels, steps, seed)
    return {"NumPy": lambda: memory.run(memory.conceptors[-1], 2000)[1] @ memory.readout.T}


def aperture_sweep(nodes: int, channels: int, steps: int, seed: int) -> Peers:
    memory = Memory(nodes, channels, steps, seed)
    return {"NumPy": lambda: [memory.attenuation(10 ** (at / 4)) for at in range(20)]}
