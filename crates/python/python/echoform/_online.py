"""Learning while running."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from . import _native
from ._data import Data, Path, Series, one_step, series
from ._echo_state import KEYWORDS, EchoState
from ._estimator import keywords, require_target
from ._regressor import Regressing

# Fewer steps say too little about the size of the data.
_ENOUGH_TO_SCALE = 20
# Unscaled inputs of this size saturate the nodes at the default input scale of 0.1.
_SATURATING = 10


@keywords
class OnlineRegressor(EchoState, Regressing):
    __doc__ = f"""A regressor that predicts each target and then learns from it. It keeps its state between calls.

    The first batch sets the scaling. If that has fewer than {_ENOUGH_TO_SCALE} steps, values are used as they are, and
    are refused unless they are of order 1 or you set `input_scale`. Nothing is chosen from the data, and no value may be
    missing.
    {KEYWORDS}\
    forgetting : float
        The factor λ of recursive least squares, under which about `1 / (1 - λ)` steps count.
    rate : float
        If given, it learns by least mean squares at this rate.
    washout, feedback
        As for a `Regressor`.
    """

    forgetting: float | None = None
    rate: float | None = None
    washout: int | None = None
    feedback: bool | None = None

    def _begin(self, inputs: Series, targets: Series) -> _native.Learner:
        if self.rate is not None and (self.forgetting is not None or self.penalty is not None):
            raise ValueError("rate selects least mean squares, which has neither forgetting nor a penalty")
        size = np.abs(inputs.values).max(initial=0)
        if len(inputs.values) < _ENOUGH_TO_SCALE and size > _SATURATING and self.input_scale is None:
            raise ValueError(
                f"X is as large as {size:g}, and has too few steps to learn its scale from; begin with partial_fit on "
                f"{_ENOUGH_TO_SCALE} steps or more, or set input_scale"
            )
        samples = (one.values if len(one.values) >= _ENOUGH_TO_SCALE else one.values[:0] for one in (inputs, targets))
        rls = {"forgetting": self.forgetting, "penalty": self.penalty}
        return _native.Learner.blank(self._recipe(), next(samples), next(samples), self.rate, rls)

    def _adopt(self, model: _native.Model, inputs: Sequence[str] = (), outputs: Sequence[str] = ()) -> Self:
        self._learner = _native.Learner(model)
        return super()._adopt(self._learner.frozen()[0], inputs, outputs)

    @property
    def _model(self) -> _native.Model:
        self._require_fit()
        return self._learner.frozen()[0]

    def fit(self, X: Data, y: Data) -> Self:
        """Starts afresh, and learns from one series."""
        self._learn_first(X, y)
        return self

    def _learn_first(self, X: Data, y: Data) -> Data:
        (inputs, *others), (targets, *_) = self._pairs(X, y)
        if others:
            raise ValueError("an online regressor learns from one series, but X is a collection")
        learner = self._begin(inputs, targets)
        predictions = learner.learn_series(inputs.values, targets.values)
        return self._adopt_pair(learner.model(), inputs, targets)._outputs(inputs, predictions)

    def partial_fit(self, X: Data, y: Data) -> Self:
        """Learns from the next steps of the series."""
        self.learn_series(X, y)
        return self

    def learn_series(self, X: Data, y: Data) -> Data:
        """As `partial_fit`, but returns what it predicted for each step before it learnt from that step."""
        if not self.__sklearn_is_fitted__():
            return self._learn_first(X, y)
        require_target(self, y)
        inputs, targets = self._series(X), series(y, "y", self._names["outputs"])
        return self._outputs(inputs, self._learner.learn_series(inputs.values, targets.values))

    def learn(self, x: Data, y: Data) -> Any:
        """Takes one step, returns its prediction, and only then learns from `y`."""
        if not self.__sklearn_is_fitted__():
            return self._learn_first(np.array([one_step(x)]), np.array([one_step(y)]))[0]
        return self._learner.learn(x, y)

    def step(self, x: Data) -> Any:
        """Takes one step whose target is unknown, and returns the prediction."""
        self._require_fit()
        return self._learner.step(x)

    def predict(self, X: Data) -> Data:
        """The outputs for steps that follow those learnt so far. It leaves the state as it is."""
        inputs = self._series(X)
        if np.isnan(inputs.values).any():
            raise ValueError("X holds NaN, but an online regressor cannot step over missing values")
        return self._outputs(inputs, self._learner.frozen()[1].run(inputs.values))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags

    def save(self, path: Path) -> None:
        """Writes the model file, with the state and all that it needs to go on learning."""
        self._require_fit()
        self._learner.model().save(path, self._names)
