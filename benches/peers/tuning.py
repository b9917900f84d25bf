"""Tuning a ReservoirPy model with Optuna and with hyperopt, each at its default sampler.

They search echoform's default ranges of the four main settings, and the penalty. As in echoform, the data are
standardised, a node has ten connections, and the readout also sees the input. Weights are drawn once per search and
rescaled, which is faster than ReservoirPy's own way. Unlike echoform, the peers do not refit their winner.
"""

import math
import warnings
from collections.abc import Callable
from functools import partial

import hyperopt
import numpy as np
import optuna
from esn import IN_DEGREE, Array, Peers
from reservoirpy.nodes import Reservoir, Ridge
from scipy.linalg import LinAlgWarning

Settings = dict[str, float]
Objective = Callable[[Settings], float]

WASHOUT = 200
RADII = (0.01, 1.4)
LOG_RANGES = {"leak": (0.02, 1.0), "input_scale": (3e-4, 3.0), "bias_scale": (0.03, 3.0), "ridge": (1e-12, 1e-2)}


def validation_error(inputs: Array, targets: Array, nodes: int, held_out: float, seed: int) -> Objective:
    """The root mean squared error of one reservoir on the end of the series, over the targets' deviation."""
    x, y = ((series[:, None] - series.mean()) / series.std() for series in (inputs, targets))
    split = len(x) - math.ceil(held_out * len(x))
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(nodes, nodes)) * (rng.random((nodes, nodes)) < IN_DEGREE / nodes)
    weights /= np.abs(np.linalg.eigvals(weights)).max()
    drive, bias = rng.uniform(-1.0, 1.0, (nodes, 1)), rng.uniform(-1.0, 1.0, nodes)

    def error(at: Settings) -> float:
        reservoir = Reservoir(
            W=at["radius"] * weights, Win=at["input_scale"] * drive, bias=at["bias_scale"] * bias, lr=at["leak"]
        )
        features = np.hstack([reservoir.run(x), x])
        try:
            readout = Ridge(ridge=at["ridge"]).fit(features[WASHOUT:split], y[WASHOUT:split])
        except np.linalg.LinAlgError:
            return 1.0
        return float(np.sqrt(np.mean((readout.run(features[split:]) - y[split:]) ** 2)))

    return error


def with_optuna(objective: Objective, error: float, budget: int, seed: int) -> float:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    for _ in range(budget):
        trial = study.ask()
        at = {name: trial.suggest_float(name, *bounds, log=True) for name, bounds in LOG_RANGES.items()}
        study.tell(trial, math.log(objective(at | {"radius": trial.suggest_float("radius", *RADII)})))
        if math.exp(study.best_value) <= error:
            break
    return math.exp(study.best_value)


def with_hyperopt(objective: Objective, error: float, budget: int, seed: int) -> float:
    space = {name: hyperopt.hp.loguniform(name, *np.log(bounds)) for name, bounds in LOG_RANGES.items()}
    trials = hyperopt.Trials()
    hyperopt.fmin(
        objective,
        space | {"radius": hyperopt.hp.uniform("radius", *RADII)},
        algo=hyperopt.tpe.suggest,
        max_evals=budget,
        trials=trials,
        loss_threshold=error,
        rstate=np.random.default_rng(seed),
        verbose=False,
    )
    return float(min(trials.losses()))


SEARCHES = {"ReservoirPy + Optuna": with_optuna, "ReservoirPy + hyperopt": with_hyperopt}


def tune(
    inputs: list[float], targets: list[float], nodes: int, held_out: float, error: float, budget: int, seeds: list[int]
) -> Peers:
    """One search from each seed, until it reaches `error` or has spent the budget. Each returns its lowest error."""

    def searches(search: Callable[[Objective, float, int, int], float]) -> list[float]:
        objective = partial(validation_error, np.array(inputs), np.array(targets), nodes, held_out)
        with warnings.catch_warnings(action="ignore", category=LinAlgWarning):
            return [search(objective(seed), error, budget, seed % 2**32) for seed in seeds]

    return {name: partial(searches, search) for name, search in SEARCHES.items()}
