"""Forecasting real series, with their trend, season, noise and bad values."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from . import _native, _symmetry
from ._data import Array, Data, count, seed_of, series
from ._estimator import Saved, keywords
from ._plot import Axes, following, plot_forecast, recent
from ._progress import Progress


class Outlier(NamedTuple):
    """A value that does not belong with the others, and what its neighbours suggest."""

    step: int
    channel: int
    value: float
    expected: float


def find_outliers(X: Data) -> list[Outlier]:
    """The bad values of a series, in the order of their steps."""
    return [Outlier(*found) for found in _native.outliers(series(X, "X").values)]


@dataclass(frozen=True)
class Outlook:
    """A forecast and the ends of its intervals, each in the form of the history."""

    values: Data
    lower: Data
    upper: Data
    outliers: list[Outlier]
    """The values of the history that were treated as gaps."""
    _arrays: list[Array] = field(repr=False)

    def plot(self, truth: Data = None, ax: Axes | None = None) -> Axes:
        """Draws the forecast in its intervals, and the `truth` if it is given. Returns matplotlib's axes."""
        past, values, lower, upper = self._arrays
        return plot_forecast(ax, past, values, truth, (lower, upper))


@keywords
class SeriesForecaster(Saved):
    """Forecasts a series with a trend, a season and noise, with intervals. It is what `echoform forecast` runs.

    Parameters
    ----------
    horizon : int
        The number of steps that the model is chosen for.
    season : int
        The season's period, where 1 means none. By default it is found from the values.
    nodes, budget : int
        The size of the reservoirs, and the number of them that are tried.
    trust_all : bool
        Whether outliers count as real values. By default they are treated as gaps.
    symmetry, random_state, n_jobs, verbose
        As for a `Forecaster`.
    """

    horizon: int | None = field(default=None, kw_only=False)
    season: int | None = None
    nodes: int | None = None
    budget: int | None = None
    trust_all: bool | None = None
    symmetry: _symmetry.Symmetry | None = None
    verbose: bool | None = None

    def fit(self, X: Data, y: None = None) -> Self:
        """Chooses and trains the model of one series. NaN is a missing value. `y` is not used."""
        given = series(X, "X")
        settings = {name: getattr(self, name) for name in ("horizon", "season", "nodes", "budget", "trust_all")}
        settings |= {"symmetry": _symmetry.setting(self.symmetry), "seed": seed_of(self.random_state)}
        with Progress(self.verbose) as progress:
            model = _native.fit_series(settings, given.values, progress, self._threads)
        return self._adopt_pair(model, given, given)

    def forecast(self, history: Data, horizon: int | None = None) -> Data:
        """The steps after `history`, by default as many as the model was chosen for."""
        return self.outlook(history, horizon).values

    def outlook(self, history: Data, horizon: int | None = None, level: float = 0.9) -> Outlook:
        """The forecast, with intervals that should hold this share of the true values."""
        past = self._series(history, "history")
        steps = count(self._facts["horizon"] if horizon is None else horizon, "horizon")
        arrays, outliers = _native.outlook(self._model, past.values, steps, level, self._threads)
        values, lower, upper = (following(past, array) for array in arrays)
        return Outlook(values, lower, upper, [Outlier(*found) for found in outliers], [recent(past, steps), *arrays])

    @property
    def reports_(self) -> list[dict[str, Any]]:
        """For each channel: the method that won its backtest, the season, and the errors beside the naive ones."""
        return list(self._model.facts()["reports"])
