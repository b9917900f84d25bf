"""Records what the peer optimizers find, for the tests in `crates/bayes/tests/optimizer/regret.rs`.

Prints one line of JSON per search, with the lowest value among its first 50 evaluations and among its first 100.
"""

import argparse
import inspect
import json
from functools import cache
from importlib.metadata import version
from unittest.mock import patch

import numpy as np
import skopt
from objectives import PROBLEMS, Array
from optimizer import SEARCHES
from scipy.special import ndtr

BUDGETS = (50, 100)
EINSUM = np.einsum


@cache
def hyperparameter_names(kind: type) -> list[str]:
    return [name for name in dir(kind) if name.startswith("hyperparameter_")]


def transform(space: skopt.Space, points: Array) -> Array:
    columns = zip(space.dimensions, np.asarray(points).T, strict=True)
    return np.column_stack([dimension.transform(column) for dimension, column in columns])


# scikit-optimize spends most of its time on introspection, checks and loops. These give the same values sooner.
SHORTCUTS = {
    "numpy.einsum": lambda sums, *arrays: EINSUM(sums, *arrays, optimize=len(arrays[0]) > 1000),
    "sklearn.gaussian_process.kernels.signature": cache(inspect.signature),
    "sklearn.gaussian_process.kernels.Kernel.hyperparameters": property(
        lambda kernel: [getattr(kernel, name) for name in hyperparameter_names(kernel.__class__)]
    ),
    "skopt.acquisition.norm.cdf": ndtr,
    "skopt.acquisition.norm.pdf": lambda x: np.exp(-(x**2) / 2.0) / np.sqrt(2 * np.pi),
    "skopt.learning.gaussian_process.gpr.check_array": np.asarray,
    "skopt.space.space.Space.transform": transform,
    "skopt.space.space._transpose_list_array": lambda columns: np.transpose(columns).tolist(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=SEARCHES)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 20), metavar=("FIRST", "END"))
    parser.add_argument("--functions", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--budget", type=int, choices=BUDGETS, default=max(BUDGETS))
    flags = parser.parse_args()
    for target, shortcut in SHORTCUTS.items():
        patch(target, shortcut).start()
    for seed in range(*flags.seeds):
        for function in flags.functions:
            values = SEARCHES[flags.peer](PROBLEMS[function], flags.budget, seed)
            best = {budget: min(values[:budget]) for budget in BUDGETS if budget <= flags.budget}
            search = {"peer": flags.peer, "version": version(flags.peer), "function": function, "seed": seed}
            print(json.dumps(search | {"evaluations": len(values), "best": best}), flush=True)


if __name__ == "__main__":
    main()
