"""Running a model step by step."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from . import _native
from ._data import Array, Data, Path, count, floats, series
from ._estimator import Estimator


class Run:
    """A fitted model and its state, made by an estimator's `start`.

    Whole, chunked and stepped runs give the same bits, and a refused call leaves the state as it was. Runs of one
    model are independent of each other, and of any later fit.
    """

    step: Callable[[Data], Any]
    """Takes one step's channels, in the fit's order, and returns a regressor's output, a forecaster's next value, a
    classifier's label so far or a reservoir's nodes. One number in gives one number out. NaN is a missing value."""

    def __init__(self, estimator: Estimator, run: _native.Run) -> None:
        # A later fit replaces the estimator's attributes, and changes none of them in place.
        self._estimator = object.__new__(type(estimator))
        vars(self._estimator).update(vars(estimator))
        self._run, labels = run, getattr(estimator, "classes_", None)
        # The native method itself, since a wrapper would cost as much as a small model's step.
        self.step = run.step if labels is None else lambda values: labels[run.step(values)]

    def run(self, X: Data) -> Data:
        """Advances a regressor or a reservoir through `X`, and returns the output of each step."""
        inputs = self._estimator._series(X)
        return self._estimator._outputs(inputs, self._run.run(inputs.values))

    def observe(self, X: Data, y: Data = None) -> Self:
        """Takes in true values: a forecaster's series, or a regressor's inputs with the targets to feed back."""
        given = self._estimator._series(X).values
        if y is None:
            self._run.observe(None, given)
        else:
            self._run.observe(given, series(y, "y", self._estimator._names["outputs"]).values)
        return self

    def forecast(self, horizon: int) -> Array:
        """The values that follow what a forecaster has observed, as (steps, channels). The state stays as it is."""
        return self._run.forecast(count(horizon, "horizon"))

    @property
    def state(self) -> Array:
        """A copy of the nodes' and delays' values, which can be assigned, or of a classifier's scores."""
        return np.array(self._run.state())

    @state.setter
    def state(self, values: Data) -> None:
        self._run.set_state(floats(values, "state").reshape(-1).tolist())

    def copy(self) -> "Run":
        """A run that goes on from here by itself."""
        return Run(self._estimator, self._run.copy())

    __copy__ = copy

    def save(self, path: Path) -> None:
        """Writes the model file with this state in it, for `echoform.load_run`."""
        self._run.save(path, self._estimator._names)
