"""Scores. Each takes `(y_true, y_pred)`, in scikit-learn's order, as series of the same shape."""

from typing import Any

import numpy as np

from . import _native
from ._data import Array, Data, Seed, count, floats, seed_of, series
from ._labels import Labels, as_labels, encode
from ._layers import Reservoir

__all__ = [
    "accuracy",
    "confusion",
    "mae",
    "mase",
    "memory_capacity",
    "nrmse",
    "r_squared",
    "recall_error",
    "rmse",
    "valid_time",
]


def _score(metric: Any, y_true: Data, y_pred: Data, training: Data = None) -> float:
    truth = series(y_true, "y_true", ordered=False)
    predicted = series(y_pred, "y_pred", truth.names, ordered=False)
    past = None if training is None else series(training, "training", truth.names).values
    return _native.score(metric, truth.values, predicted.values, past)


def _by(by: Data) -> Any:
    return by if isinstance(by, str) else {"values": floats(by, "by").reshape(-1)}


def rmse(y_true: Data, y_pred: Data) -> float:
    """The root mean squared error."""
    return _score("rmse", y_true, y_pred)


def mae(y_true: Data, y_pred: Data) -> float:
    """The mean absolute error."""
    return _score("mae", y_true, y_pred)


def nrmse(y_true: Data, y_pred: Data, by: Data = "std") -> float:
    """The root mean squared error, with each channel divided by its true "std", "range" or "rms", or a given value."""
    return _score({"nrmse": _by(by)}, y_true, y_pred)


def r_squared(y_true: Data, y_pred: Data) -> float:
    """The coefficient of determination of each channel, averaged."""
    return _score("r_squared", y_true, y_pred)


def mase(y_true: Data, y_pred: Data, training: Data, season: int = 1) -> float:
    """The mean absolute error, over that of the seasonal-naive forecast within the `training` series."""
    return _score({"mase": count(season, "season")}, y_true, y_pred, training)


def valid_time(y_true: Data, y_pred: Data, *, threshold: float = 0.4, dt: float = 1.0, by: Data = "std") -> float:
    """`dt` times the steps before the normalised error first passes `threshold`.

    For Lyapunov times, `dt` is the sampling interval times the largest Lyapunov exponent.
    """
    return _score({"valid_time": (_by(by), threshold, dt)}, y_true, y_pred)


def recall_error(pattern: Data, generated: Data) -> float:
    """The NRMSE between a pattern and its recall, at the best phase."""
    return _score("recall_error", pattern, generated)


def _codes(y_true: Data, y_pred: Data) -> tuple[list[int], list[int], int]:
    truth = as_labels(y_true).tolist()
    classes, codes = encode(as_labels(truth + as_labels(y_pred).tolist()))
    return codes[: len(truth)], codes[len(truth) :], len(classes)


def accuracy(y_true: Data, y_pred: Data) -> float:
    """The share of labels that agree."""
    return _native.accuracy(*_codes(y_true, y_pred)[:2])


def confusion(y_true: Data, y_pred: Data) -> Labels:
    """The count for each true label, by row, and each predicted one, by column. Labels are sorted."""
    truth, predicted, classes = _codes(y_true, y_pred)
    return np.reshape(_native.confusion(truth, predicted, classes), (classes, classes))


def memory_capacity(reservoir: Reservoir, delays: int, steps: int, random_state: Seed = None) -> Array:
    """How well a reservoir recalls its one input at each delay, from 1 on. The sum is its memory capacity."""
    if not isinstance(reservoir, Reservoir):
        raise TypeError(f"reservoir must be a Reservoir, but is {reservoir!r}")
    sizes = count(delays, "delays"), count(steps, "steps")
    return np.array(_native.memory_capacity(reservoir._layer(), *sizes, seed_of(random_state)))
