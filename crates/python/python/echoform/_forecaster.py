"""Continuing a series in closed loop."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from . import _lattice, _native
from ._data import Array, Data, Path, Series, count, is_collection, seed_of, values_of
from ._dynamical import Dynamical, driven_training
from ._echo_state import DEFAULT_NODES, KEYWORDS, OFFLINE_KEYWORDS, FitReport, report_of
from ._estimator import keywords, like_collection, training
from ._layers import Function, function_in, quiet
from ._plot import following
from ._progress import Progress
from ._run import Run
from ._search import Space
from ._trainer import Trainer

if TYPE_CHECKING:
    from concurrent.futures import Executor


@keywords
class Forecaster(Dynamical):
    __doc__ = f"""Learns the next value of a dynamical system, and continues it by feeding back its own predictions.

    A reservoir does not extrapolate a trend: `SeriesForecaster` is for series that have one.
    {KEYWORDS}{OFFLINE_KEYWORDS}\
    washout : int
        The steps at the start of each series that only drive the reservoirs.
    divergence : float
        A forecast has diverged once it is this many times the largest scaled value seen.
    overshoot : float
        How far a one-step prediction may pass the training range, as a share of it. `math.inf` sets no limit.
    parameter_scale : float
        The scaled size of `parameters` at the ends of their training range. A small one extrapolates straighter.
    hybrid : function
        Your imperfect model, which the fit corrects. It takes one step's channels and returns its guess of the next,
        in the data's units. With `inputs` or `parameters`, it takes a second array of those, in that order.
    lattice : Lattice
        Makes the series a field, with one local model of `nodes` nodes for all its sites. Of the other settings only
        `input_scale`, `noise` and `penalty` apply then.
    """

    washout: int | None = None
    divergence: float | None = None
    overshoot: float | None = None
    parameter_scale: float | None = None
    hybrid: Function | None = None
    lattice: _lattice.Lattice | None = None

    def _recipe(self) -> _native.Recipe:
        if self.lattice is not None:
            raise ValueError("a model on a lattice is trained by fit, which does its own search")
        return super()._recipe() if self.hybrid is None else super()._recipe().hybrid(quiet(self.hybrid))

    def _training(self, X: Data) -> list[Series]:
        every = training(X, "X", self.channels_first)
        for one in every:
            one.check_states()
        return every

    def _adopt_series(self, model: _native.Model, first: Series, input_names: list[str]) -> Self:
        self._adopt_pair(model, first, first)._function = function_in([self.hybrid, self.layers])
        self._names["inputs"] += input_names if first.names else []
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state.get("_function") is not None:
            self._fitted = _native.with_model(self._fitted, quiet(state["_function"]))

    def fit(self, X: Data, y: None = None, *, inputs: Data = None, parameters: Data = None) -> Self:
        """Trains on a series, or on a collection of separate ones. NaN is a missing value.

        The target is the series' own next step, so `y` is only there for scikit-learn's tools.

        Parameters
        ----------
        inputs : series or collection
            What drives the system and will be known ahead, such as a forcing or a control: one row for each of `X`.
        parameters : array of shape (series,) or (series, parameters)
            The values at which each series of the collection was recorded.
        """
        if y is not None and getattr(y, "shape", None) == getattr(X, "shape", None):
            raise ValueError(
                "a Forecaster learns the next step of X itself, and takes no y; to learn y, use a Regressor"
            )
        if self.lattice is not None:
            return self._fit_field(self.lattice, X, {"inputs": inputs, "parameters": parameters})
        every = self._training(X)
        driven, input_names = driven_training(every, inputs, parameters, self.channels_first)
        with Progress(self.verbose):
            if driven:
                model = _native.fit_driven(self._recipe(), driven, self._threads)
            else:
                model = _native.fit(self._recipe(), None, values_of(every), self._threads)
        return self._adopt_series(model, every[0], input_names)

    def _fit_field(self, lattice: _lattice.Lattice, X: Data, known: dict[str, Data]) -> Self:
        others = self._settings() | known | {"layers": self.layers, "hybrid": self.hybrid, "lattice": None}
        given = {name: value for name, value in others.items() if value is not None}
        size = {"nodes": DEFAULT_NODES if self.nodes is None else self.nodes, "seed": seed_of(self.random_state)}
        with Progress(self.verbose):
            model, first = _lattice.fit(lattice, X, given | size, self._threads)
        return self._adopt_pair(model, first.flat, first.flat)

    def tune(
        self,
        X: Data,
        *,
        inputs: Data = None,
        parameters: Data = None,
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
        inputs, parameters
            As for `fit`.
        budget : int
            The most candidates to try, 64 by default.
        horizon : int
            The number of steps that you will forecast. By default it is 8 time scales of the series, and at most 200.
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
        every = self._training(X)
        settings = {"budget": budget, "horizon": horizon, "validation": validation, "folds": folds, "window": window}
        driven, input_names = driven_training(every, inputs, parameters, self.channels_first)
        if executor is not None and (driven or function_in([self.hybrid, self.layers])):
            raise ValueError("a search with inputs, parameters or a hybrid's function cannot use an executor")
        data = driven or (None, values_of(every), None)
        model, search = self._search(data, executor, space=space, checkpoint=checkpoint, **settings)
        self._adopt_series(model, every[0], input_names)
        self.search_ = search
        return self

    def trainer(self, sample: Data) -> Trainer[Self]:
        """Starts a fit from chunks or shards. `sample` only sets the scaling, and should be typical of the data."""
        return Trainer(self, sample, None)

    def forecast(self, history: Data, horizon: int, *, inputs: Data = None, parameters: Data = None) -> Data:
        """The `horizon` steps after `history`, or after each series of a collection.

        An array gives a `Forecast`, and a frame gives a frame with the dates that follow. A forecast that leaves the
        range of the data raises `DivergedError`. A history on another scale than the training data is refused; to
        start from one on purpose, use `start(history).forecast(horizon)`.

        A model that was fitted with `inputs` or `parameters` needs them here, for one history. The inputs have one row
        for each step of the history and of the forecast.
        """
        horizon = count(horizon, "horizon")
        if self._is_field and inputs is None and parameters is None:
            return _lattice.forecasts(self._model, history, self._names["inputs"], horizon, self._threads)
        if self._is_driven or inputs is not None or parameters is not None:
            past, driven = self._driven(history, inputs, parameters)
            return following(past, _native.forecast_driven(self._model, driven, horizon))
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
        starts, horizon = [count(origin, "an origin") for origin in origins], count(horizon, "horizon")
        if self._is_field:
            if max(starts, default=0) > len(X):
                raise ValueError(f"an origin is {max(starts)}, but X has only {len(X)} steps")
            return np.array([self.forecast(X[:origin], horizon) for origin in starts])
        given = self._series(X)
        futures = _all_valid(_native.backtest(self._model, given.values, starts, horizon, self._threads), "origins")
        shape = (len(starts), horizon) if given.flat else (len(starts), horizon, given.values.shape[1])
        return np.array(futures).reshape(shape)

    def start(self, history: Data = None) -> Run:
        """A run that has observed `history`, to go on step by step."""
        if self._is_field:
            raise ValueError("a model on a lattice keeps no state; give forecast the last warm_up_ frames")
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
