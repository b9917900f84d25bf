"""The objectives on which optimizers are compared. `crates/bayes/tests/optimizer/objectives.rs` has the same ones."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

HARTMANN_DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
HARTMANN_WIDTHS = np.array(
    [
        [10.0, 3.0, 17.0, 3.5, 1.7, 8.0],
        [0.05, 10.0, 17.0, 0.1, 8.0, 14.0],
        [3.0, 3.5, 1.7, 10.0, 17.0, 8.0],
        [17.0, 8.0, 0.05, 10.0, 0.1, 14.0],
    ]
)
HARTMANN_CENTRES = np.array(
    [
        [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
        [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
        [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650],
        [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381],
    ]
)
NODES, WASHOUT, TRAINED, STEPS = 30, 50, 350, 500


def branin(x: Array) -> float:
    """A curved valley with three equal minima."""
    valley = x[1] - 5.1 / (4 * math.pi**2) * x[0] ** 2 + 5 / math.pi * x[0] - 6
    return float(valley**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x[0]) + 10)


def hartmann6(x: Array) -> float:
    """Four Gaussian wells in six dimensions."""
    return float(-HARTMANN_DEPTHS @ np.exp(-(HARTMANN_WIDTHS * (x - HARTMANN_CENTRES) ** 2).sum(axis=1)))


def rosenbrock(x: Array) -> float:
    """A narrow bent valley between steep walls."""
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def ackley(x: Array) -> float:
    """A funnel in a rippled plateau."""
    return 20 + math.e - 20 * math.exp(-0.2 * math.sqrt((x**2).mean())) - math.exp(np.cos(2 * math.pi * x).mean())


def uniform() -> Iterator[float]:
    """Numbers in [-1, 1) from a linear congruential generator, which is the same in any language."""
    state = 1
    while True:
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        yield (state >> 11) / 2**52 - 1


@cache
def narma_task() -> tuple[Array, Array, Array]:
    """The rows `[W, w_in, b]` of a reservoir with a radius near 1, and the inputs and targets of NARMA-10."""
    draws = uniform()
    weights = np.fromiter(draws, float, NODES * (NODES + 2)).reshape(NODES, NODES + 2)
    weights[:, :NODES] *= math.sqrt(3 / NODES)
    inputs, y = np.fromiter(draws, float, STEPS), np.zeros(STEPS)
    u = (inputs + 1) / 4
    for t in range(10, STEPS):
        y[t] = 0.3 * y[t - 1] + 0.05 * y[t - 1] * y[t - 10 : t].sum() + 1.5 * u[t - 9] * u[t] + 0.1
    return weights, inputs, y


def reservoir(x: Array) -> float:
    """The validation NRMSE at a radius, a leak, and the decimal logarithms of input scale, bias and penalty."""
    (weights, inputs, targets), leak = narma_task(), x[1]
    recurrent = x[0] * weights[:, :NODES]
    drive = np.outer(inputs, 10 ** x[2] * weights[:, NODES]) + 10 ** x[3] * weights[:, NODES + 1]
    features, state = np.ones((STEPS, NODES + 1)), np.zeros(NODES)
    for t in range(STEPS):
        features[t, :NODES] = state = (1 - leak) * state + leak * np.tanh(recurrent @ state + drive[t])
    known = features[WASHOUT:TRAINED]
    readout = np.linalg.solve(known.T @ known + 10 ** x[4] * np.eye(NODES + 1), known.T @ targets[WASHOUT:TRAINED])
    errors = features[TRAINED:] @ readout - targets[TRAINED:]
    return float(np.sqrt((errors**2).mean()) / targets[TRAINED:].std())


@dataclass(frozen=True)
class Problem:
    """A function, and the box in which it is searched."""

    function: Callable[[Array], float]
    bounds: list[tuple[float, float]]


PROBLEMS = {
    "branin": Problem(branin, [(-5.0, 10.0), (0.0, 15.0)]),
    "hartmann6": Problem(hartmann6, [(0.0, 1.0)] * 6),
    "rosenbrock4": Problem(rosenbrock, [(-2.048, 2.048)] * 4),
    "ackley5": Problem(ackley, [(-32.768, 32.768)] * 5),
    "reservoir": Problem(reservoir, [(0.1, 1.5), (0.05, 1.0), (-3.0, 0.5), (-2.0, 0.5), (-9.0, 0.0)]),
}
