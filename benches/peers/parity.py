"""The parity protocol in NumPy and Optuna, and its serial kernel in NumPy and in Numba.

They follow echoform's protocol and take its shortcuts: one radius per reservoir, window means as training rows, and
candidates in batches. Serial candidates are integrated together. Parallel input needs only the minimal series, with all
words integrated at once and no further than the window.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numba
import numpy as np
import optuna
import scipy.linalg
import scipy.sparse
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Matrix: TypeAlias = Array | scipy.sparse.csr_array
Peers = dict[str, Callable[[], object]]

EULER_STEPS = 100
SAVED_STATES = 20
INTERVAL = EULER_STEPS // SAVED_STATES
LEAD_IN = 20
BATCH = 16


class Draw:
    """A reservoir's random draws, which stay fixed while the hyperparameters are searched."""

    def __init__(self, nodes: int, in_degree: int, dtype: str, rng: np.random.Generator) -> None:
        self.sources = np.sort([rng.choice(nodes, min(in_degree, nodes), replace=False) for _ in range(nodes)])
        weights = rng.standard_normal(self.sources.shape)
        matrix = np.zeros((nodes, nodes))
        np.put_along_axis(matrix, self.sources, weights, axis=1)
        radius = np.abs(np.linalg.eigvals(matrix)).max()
        self.weights = (weights / radius).astype(dtype)
        self.matrix = (matrix / radius).astype(dtype)
        self.input = rng.standard_normal(nodes).astype(dtype)
        self.rank = rng.random(nodes)

    def input_weights(self, variance: float, density: float) -> Array:
        weights: Array = self.input * (self.rank < density) * math.sqrt(variance)
        return weights


def integrate(sources: NDArray[np.uint32], weights: Array, input_weights: Array, leak: Array, bits: Array) -> Array:
    """Eq. (1) in plain loops, for Numba. `leak` is an array so that it keeps its precision."""
    nodes, in_degree = sources.shape
    state, drive = np.zeros_like(input_weights), np.zeros_like(input_weights)
    for bit in bits:
        for _ in range(EULER_STEPS):
            for node in range(nodes):
                total = input_weights[node] * bit
                for link in range(in_degree):
                    total += weights[node, link] * state[sources[node, link]]
                drive[node] = total
            for node in range(nodes):
                state[node] += leak[0] * (np.tanh(drive[node]) - state[node])
    return state


def saved_states(matrix: Matrix, radii: Array, input_weights: Array, leaks: Array, bits: Array) -> Iterator[Array]:
    """Eq. (1) for many runs, which are the columns of the states, of `input_weights` and of `bits`."""
    state, change, drive = np.zeros((3, *input_weights.shape), input_weights.dtype)
    # Operands of one shape make one flat loop, where broadcasting makes one for each row.
    radii, leaks = (np.broadcast_to(row, state.shape).copy() for row in (radii, leaks))
    dense = isinstance(matrix, np.ndarray)
    for row in bits:
        np.multiply(input_weights, row, out=drive)
        for _ in range(SAVED_STATES):
            for _ in range(INTERVAL):
                np.multiply(np.dot(matrix, state, out=change) if dense else matrix @ state, radii, out=change)
                change += drive
                np.tanh(change, out=change)
                change -= state
                change *= leaks
                state += change
            yield state


def kernel(nodes: int, bits: int, candidates: int, dtype: str, seed: int) -> Peers:
    rng = np.random.default_rng(seed)
    draw, stream = Draw(nodes, 10, dtype, rng), rng.choice([-1, 1], bits).astype(dtype)
    compiled = numba.njit(fastmath=True)(integrate)
    sources, input_weights = draw.sources.astype(np.uint32), draw.input_weights(0.5, 0.8)
    leaks = np.linspace(0.01, 0.05, candidates, dtype=dtype).reshape(-1, 1)
    compiled(sources, draw.weights, input_weights, leaks[0], stream[:1])
    columns, radii = np.repeat(input_weights[:, None], candidates, axis=1), np.ones(candidates, dtype)

    def batched(matrix: Matrix) -> Callable[[], object]:
        return lambda: list(saved_states(matrix, radii, columns, leaks.T, stream[:, None]))

    return {
        "Numba": lambda: [compiled(sources, draw.weights, input_weights, leak, stream) for leak in leaks],
        "NumPy": batched(draw.matrix),
        "SciPy (sparse)": batched(scipy.sparse.csr_array(draw.matrix)),
    }


def window(start: float, length: float) -> range:
    first = min(int(start * SAVED_STATES), SAVED_STATES - 1)
    return range(first, max(first + 1, min(int((start + length) * SAVED_STATES), SAVED_STATES)))


def loss(outputs: Array, targets: Array) -> float:
    margins = outputs * targets
    errors, shortfall = float(np.mean(margins <= 0)), float(np.mean(np.maximum(1 - margins, 0) ** 2))
    return errors + shortfall / (1 if errors else len(targets))


def design(means: Array, even: bool) -> Array:
    """One row per word, in double precision, with a column of ones for an even order."""
    return np.hstack([means, np.ones((len(means), int(even)))])


def ridge(rows: Array, targets: Array, penalty: float) -> Array:
    """By QR of the rows and the penalty together."""
    width = rows.shape[1]
    stacked = np.vstack([np.column_stack([rows, targets]), math.sqrt(penalty) * np.eye(width, width + 1)])
    factor = np.asarray(np.linalg.qr(stacked, mode="r"))
    solution: Array = scipy.linalg.solve_triangular(factor[:width, :width], factor[:width, width])
    return solution


def serial_losses(draw: Draw, order: int, streams: Array, points: list[list[float]]) -> list[float]:
    """Runs each candidate on the training and the validation stream, the columns of `streams`, side by side."""
    starts, lengths, rates, radii, variances, densities = np.repeat(points, 2, axis=0).T
    even, dtype = order % 2 == 0, streams.dtype
    input_weights = np.column_stack(list(map(draw.input_weights, variances, densities)))
    shares = np.zeros((SAVED_STATES, len(starts)), dtype)
    for column, inside in enumerate(map(window, starts, lengths)):
        shares[inside, column] = 1 / len(inside)
    leaks, bits = (rates / EULER_STEPS).astype(dtype), np.tile(streams, len(points))
    means = np.zeros((len(streams), *input_weights.shape), dtype)
    for index, state in enumerate(saved_states(draw.matrix, radii.astype(dtype), input_weights, leaks, bits)):
        means[index // SAVED_STATES] += shares[index % SAVED_STATES] * (state * state if even else state)
    targets = np.lib.stride_tricks.sliding_window_view(streams, order, axis=0).prod(axis=2)[LEAD_IN:]
    rows = [design(means[-len(targets) :, :, column], even) for column in range(len(starts))]
    pairs = zip(rows[::2], rows[1::2], strict=True)
    return [loss(validation @ ridge(train, targets[:, 0], 1e-12), targets[:, 1]) for train, validation in pairs]


def parallel_loss(draw: Draw, order: int, point: Sequence[float]) -> float:
    start, length, rate, radius, variance, density = point
    even, inside, ones = order % 2 == 0, window(start, length), np.arange(order // 2 + 1)
    drive = np.outer(draw.input_weights(variance, density), 2 * ones - order)
    sources, weights = draw.sources[:, 0], draw.weights * radius
    state, mean = np.zeros_like(drive), np.zeros_like(drive)
    for sample in range(inside.stop):
        for _ in range(INTERVAL):
            state += rate / EULER_STEPS * (np.tanh(weights * state[sources] + drive) - state)
        if sample in inside:
            mean += state * state if even else state
    rows, targets = design(mean.T / len(inside), even), (-1.0) ** (order - ones)
    return loss(rows @ ridge(rows, targets, 1e-22), targets)


def tune(
    serial: bool, order: int, nodes: int, budget: int, words: int, low: list[float], high: list[float], seed: int
) -> Peers:
    def search() -> object:
        rng = np.random.default_rng(seed)
        draw = Draw(nodes, 10, "float32", rng) if serial else Draw(nodes, 1, "float64", rng)
        streams = rng.choice([-1, 1], (LEAD_IN + order - 1 + words, 2)).astype("float32")

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed % 2**32))
        for _ in range(budget // BATCH):
            trials = [study.ask() for _ in range(BATCH)]
            points = [[trial.suggest_float(str(at), low[at], high[at]) for at in range(len(low))] for trial in trials]
            if serial:
                losses = serial_losses(draw, order, streams, points)
            else:
                losses = [parallel_loss(draw, order, point) for point in points]
            for trial, value in zip(trials, losses, strict=True):
                study.tell(trial, value)
        return study.best_value

    return {"NumPy + Optuna": search}
