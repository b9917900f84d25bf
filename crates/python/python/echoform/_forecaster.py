"""Continuing a series in closed loop."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from . import _native
from ._data import Array, Data, Path, count, is_collection, values_of
from ._echo_state import KEYWORDS, OFFLINE_KEYWORDS, FitReport, Offline, report_of
from ._estimator import keywords, like_collection, training
from ._plot import following
from ._progress import Progress
from ._run import Run
from ._search import Space
from ._trainer import Trainer

if TYPE_CHECKING:
    from concurrent.futures import Executor


@keywords
class Forecaster(Offline):
    __doc__ = f"""Learns the next value of a dynamical system, and continues it by feeding back its own predictions.

    A reservoir does not extrapolate a trend: `SeriesForecaster` is for series that have one.
    {KEYWORDS}{OFFLINE_KEYWORDS}\
    washout : int
        The steps at the start of each series that only drive the reservoirs.
    divergence : float
        A forecast has diverged once it is this many times the largest scaled value seen.
    overshoot : float
        How far a one-step prediction may pass the training range, as a share of it. `math.inf` sets no limit.
    """

    washout: int | None = None
    divergence: float | None = None
    overshoot: float | None = None

    def fit(self, X: Data, y: None = None) -> Self:
        """Trains on a series, or on a collection of separate ones. NaN is a missing value. `y` is not used."""
        every = training(X, "X", self.channels_first)
        with Progress(self.verbose):
            model = _native.fit(self._recipe(), None, values_of(every), self._threads)
        return self._adopt_pair(model, every[0], every[0])

    def tune(
        self,
        X: Data,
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
        """Searches for the best settings in closed loop, and fits them on all of `X`. `search_` says what it found.

        Parameters
        ----------
        budget : int
            The most candidates to try, 64 by default.
        horizon : int
            The number of steps that you will forecast, 100 by default.
        space : dict
            Domains as for an `Optimizer`, in place of the default ones. Real: `spectral_radius`, `leak`, `input_scale`,
            `bias_scale`, `squared_fraction`, `noise` and `penalty`. A `range`: `nodes`, `taps`, `stride`, `degree` and
            `segments`. A list of names: `topology`, `activation` and `pooling`.
        validation, folds, window
            The share that is held out, the parts that it is cut into, and how many of the latest steps are used.
        checkpoint : path
            A file that the search is saved to after each batch, and goes on from if it exists.
        executor : concurrent.futures.Executor
            Where the candidates are evaluated. The result is the same as without one.
        """
        every = training(X, "X", self.channels_first)
        settings = {"budget": budget, "horizon": horizon, "validation": validation, "folds": folds, "window": window}
        model, search = self._search(
            (None, values_of(every), None), executor, space=space, checkpoint=checkpoint, **settings
        )
        self._adopt_pair(model, every[0], every[0])
        self.search_ = search
        return self

    def trainer(self, sample: Data) -> Trainer[Self]:
        """Starts a fit from chunks or shards. `sample` only sets the scaling, and should be typical of the data."""
        return Trainer(self, sample, None)

    def forecast(self, history: Data, horizon: int) -> Data:
        """The `horizon` steps after `history`, or after each series of a collection.

        An array gives a `Forecast`, and a frame gives a frame with the dates that follow. A forecast that leaves the
        range of the data raises `DivergedError`. A history on another scale than the training data is refused; to
        start from one on purpose, use `start(history).forecast(horizon)`.
        """
        horizon = count(horizon, "horizon")
        if not is_collection(history):
            past, run = self._series(history, "history"), _native.Run(self._model, False)
            self._model.check_scale(past.values)
            run.observe(None, past.values)
            return following(past, run.forecast(horizon))
        every = self._collection(history, "history", self.channels_first)
        for past in every:
            self._model.check_scale(past.values)
        futures = _all_valid(_native.forecast_many(self._model, values_of(every), horizon, self._threads), "history")
        return like_collection(history, self._laid_out(list(map(following, every, futures))))

    def backtest(self, X: Data, origins: Iterable[int], horizon: int) -> Array:
        """For each origin, the forecast from the first `origin` steps of `X`: an array of (origins, horizon, channels)."""
        given, starts = self._series(X), [count(origin, "an origin") for origin in origins]
        horizon = count(horizon, "horizon")
        futures = _all_valid(_native.backtest(self._model, given.values, starts, horizon, self._threads), "origins")
        shape = (len(starts), horizon) if given.flat else (len(starts), horizon, given.values.shape[1])
        return np.array(futures).reshape(shape)

    def start(self, history: Data = None) -> Run:
        """A run that has observed `history`, to go on step by step."""
        run = Run(self, _native.Run(self._model, False))
        return run if history is None else run.observe(history)

    @property
    def report_(self) -> FitReport | None:
        """What the fit chose, and how that did on held-out steps. `None` if it chose nothing."""
        return report_of(self._model)

    @property
    def warm_up_(self) -> int:
        """The shortest history that a forecast can start from."""
        return int(self._model.facts()["warm_up"])


def _all_valid(futures: list[Any], what: str) -> list[Array]:
    for index, future in enumerate(futures):
        if isinstance(future, Exception):
            future.add_note(f"This is the forecast from {what}[{index}].")
            raise future
    return futures
