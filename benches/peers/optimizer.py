"""One search by each peer optimizer, with its defaults apart from the budget and the seed."""

import warnings
from collections.abc import Callable
from functools import partial

import egobox
import numpy as np
import skopt
from objectives import Problem, rosenbrock


def scikit_optimize(problem: Problem, budget: int, seed: int) -> list[float]:
    """The values that `gp_minimize` finds, in order."""
    with warnings.catch_warnings(action="ignore"):
        result = skopt.gp_minimize(
            lambda x: problem.function(np.array(x)), problem.bounds, n_calls=budget, random_state=seed
        )
    return [float(value) for value in result.func_vals]


def egor(problem: Problem, budget: int, seed: int) -> list[float]:
    """The values that egobox's `Egor` finds, in order. It may declare convergence before the budget is spent."""
    # This is the size of its default initial design.
    design = max(len(problem.bounds) + 1, 5)
    optimum = egobox.Egor([list(bound) for bound in problem.bounds], n_doe=design, seed=seed).minimize(
        lambda points: np.array([[problem.function(x)] for x in points]), max_iters=budget - design
    )
    return [float(value) for value in optimum.result.y_doe[:, 0]]


SEARCHES = {"scikit-optimize": scikit_optimize, "egobox": egor}


def overhead(dimensions: int, budget: int, seed: int) -> dict[str, Callable[[], object]]:
    """A search of a function that costs next to nothing. scikit-optimize takes several times as long."""
    return {"egobox": partial(egor, Problem(rosenbrock, [(-2.048, 2.048)] * dimensions), budget, seed)}
