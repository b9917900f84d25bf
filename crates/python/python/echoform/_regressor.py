"""From one series to another."""

import sys
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from . import _native, metrics
from ._data import Array, Data, Path, Series, is_collection, series, values_of
from ._echo_state import KEYWORDS, OFFLINE_KEYWORDS, FitReport, Offline, report_of
from ._estimator import Estimator, keywords, like_collection, require_target, training
from ._frames import UNEVEN
from ._progress import Progress
from ._run import Run
from ._search import Space
from ._trainer import Trainer
from .errors import _warn

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Regressing(Estimator):
    """What scikit-learn expects of a regressor."""

    def predict(self, X: Data) -> Data:
        raise NotImplementedError

    def score(self, X: Data, y: Data) -> float:
        """R² of `predict(X)`, averaged over the outputs, on the steps whose target is known."""
        predicted, names = self.predict(X), self._names["outputs"]
        pairs = zip(y, predicted, strict=True) if is_collection(X) else [(y, predicted)]
        flip = is_collection(X) and getattr(self, "channels_first", False)
        columns = [[series(np.transpose(one) if flip else one, "y", names).values for one in pair] for pair in pairs]
        truth, outputs = (np.concatenate(part) for part in zip(*columns, strict=True))
        known = ~np.isnan(truth).any(axis=1) if len(truth) == len(outputs) else slice(None)
        return metrics.r_squared(truth[known], outputs[known])

    def _pairs(self, X: Data, y: Data, channels_first: bool | None = None) -> tuple[list[Series], list[Series]]:
        require_target(self, y)
        inputs = training(X, "X", channels_first, may_be_empty=bool(getattr(self, "feedback", False)))
        several = is_collection(X) and not is_collection(y) and len(inputs) == len(y) > 0 and np.ndim(y) == 2
        targets = training(list(np.asarray(y)) if several else y, "y", channels_first)
        if len(inputs) != len(targets):
            raise ValueError(f"X holds {len(inputs)} series, but y holds {len(targets)}")
        for index, (given, wanted) in enumerate(zip(inputs, targets, strict=True)):
            if len(given.values) != len(wanted.values):
                at = f"[{index}]" if len(inputs) > 1 else ""
                raise ValueError(f"X{at} has {len(given.values)} steps, but y{at} has {len(wanted.values)}")
            for name in set(given.names) & set(wanted.names):
                column, target = (one.values[:, one.names.index(name)] for one in (given, wanted))
                if np.array_equal(column, target, equal_nan=True):
                    raise ValueError(f"X includes the target {name!r}, which would predict itself; drop it")
        if not all(one.frame.is_even() for one in inputs if one.frame):
            _warn(UNEVEN)
        return inputs, targets

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", sys.modules["sklearn.utils"].RegressorTags()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


@keywords
class Regressor(Offline, Regressing):
    __doc__ = f"""Maps each step of a series, and the steps before it, to that step of another series.
    {KEYWORDS}{OFFLINE_KEYWORDS}\
    washout : int
        The steps at the start of each series that only drive the reservoirs.
    feedback : bool
        Whether the previous output is fed back as an input.
    divergence : float
        A loop with feedback has diverged once it is this many times the largest scaled value seen.
    overshoot : float
        How far an output may pass the training range, as a share of it. `math.inf` sets no limit.
    """

    washout: int | None = None
    feedback: bool | None = None
    divergence: float | None = None
    overshoot: float | None = None

    def fit(self, X: Data, y: Data) -> Self:
        """Trains on two series of the same length, or on two collections. NaN is a missing value."""
        inputs, targets = self._pairs(X, y, self.channels_first)
        with Progress(self.verbose):
            model = _native.fit(self._recipe(), values_of(inputs), values_of(targets), self._threads)
        return self._adopt_pair(model, inputs[0], targets[0])

    def tune(
        self,
        X: Data,
        y: Data,
        *,
        budget: int | None = None,
        horizon: int | None = None,
        space: Space | None = None,
        validation: float | None = None,
        folds: int | None = None,
        window: int | None = None,
        checkpoint: Path | None = None,
        executor: "Executor | None" = None,
    ) -> Self:
        """Searches for the best settings, and fits them on all the data. The keywords are those of `Forecaster.tune`."""
        inputs, targets = self._pairs(X, y, self.channels_first)
        settings = {"budget": budget, "horizon": horizon, "validation": validation, "folds": folds, "window": window}
        model, search = self._search(
            (values_of(inputs), values_of(targets), None), executor, space=space, checkpoint=checkpoint, **settings
        )
        self._adopt_pair(model, inputs[0], targets[0])
        self.search_ = search
        return self

    def trainer(self, X: Data, y: Data) -> Trainer[Self]:
        """Starts a fit from chunks or shards. `X` and `y` only set the scaling, and should be typical of the data."""
        require_target(self, y)
        return Trainer(self, X, y)

    def predict(self, X: Data) -> Data:
        """The outputs for a series, or for each one of a collection.

        Each run starts from rest, so its first `warm_up_` outputs are transient. If `X` continues a known series, use
        `start(past).run(X)`.
        """
        several = is_collection(X)
        every = self._collection(X, "X", self.channels_first) if several else [self._series(X)]
        if not several and not self._facts["needs_teaching"]:
            if 0 < len(every[0].values) <= (warm_up := self._facts["warm_up"]):
                _warn(
                    f"predict starts from rest, and X is too short to forget that, which takes {warm_up} steps; "
                    "use start(past).run(X), or step through a run"
                )
            return self._outputs(every[0], _native.Run(self._model, False).run(every[0].values))
        outputs = _native.predict_many(self._model, values_of(every), self._threads)
        return like_collection(X, self._laid_out(list(map(self._outputs, every, outputs))))

    def _checked(self, one: Series, what: str) -> Series:
        if far := self._model.first_far(super()._checked(one, what).values):
            step, channel, (low, high) = far
            _warn(
                f"row {step} of {what} has {one.values[step, channel]:g} in the channel "
                f"{one.names[channel] if one.names else channel!r}, far outside the training range of {low:.4g} to "
                f"{high:.4g}, so the outputs for such rows are unreliable"
            )
        return one

    def half_widths(self, level: float = 0.9) -> Array:
        """For each output, the half-width of an interval around it that held this share of the held-out targets."""
        return np.array(self._model.half_widths(level))

    def start(self, X: Data = None, y: Data = None) -> Run:
        """A run that has taken in the past inputs `X`, and with feedback the past targets `y`."""
        run = Run(self, _native.Run(self._model, False))
        if y is not None:
            run.observe(X, y)
        elif X is not None:
            run.run(X)
        return run

    @property
    def report_(self) -> FitReport | None:
        """What the fit chose, and how that did on held-out steps. `None` if it chose nothing."""
        return report_of(self._model)

    @property
    def warm_up_(self) -> int:
        """How many of the first outputs of a run from rest still depend on that start."""
        return int(self._model.facts()["warm_up"])

    @property
    def needs_teaching_(self) -> bool:
        """Whether its feedback keeps it from starting at rest, so that only `start(X, y)` can run it."""
        return bool(self._model.facts()["needs_teaching"])
