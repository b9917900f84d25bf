"""Forecasting real series, with their trend, seasons, known inputs, noise and bad values."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from . import _native, _symmetry
from ._anomalies import Outlier
from ._data import Array, Data, Series, count, seed_of
from ._estimator import Saved, keywords
from ._plot import Axes, following, plot_forecast, recent
from ._progress import Progress
from ._tables import bare, failures_of, is_bare, naming_rows, notes_of, table
from .errors import _warn

Names = str | Sequence[str] | None
Levels = float | Sequence[float]
_FOR_FRAMES = ("id", "time", "columns", "inputs", "date_format")


@dataclass(frozen=True)
class Outlook:
    """A forecast and the ends of its intervals at the first level, each in the form of the history."""

    values: Data
    lower: Data
    upper: Data
    intervals: dict[float, tuple[Data, Data]]
    """The lower and the upper ends at each level."""
    table: Data
    """For a frame, all of these in the table that `echoform forecast` prints."""
    outliers: list[Outlier]
    """The values of the history that were treated as gaps."""
    cautions: list[str]
    """What to know before relying on it, as the command tells it. This and the outliers also give a `DataWarning`."""
    failures: dict[Any, str]
    """Why each series of a long frame that has no forecast has none."""
    _arrays: list[Array] = field(repr=False)

    def plot(self, truth: Data = None, ax: Axes | None = None) -> Axes:
        """Draws the first series' forecast in its intervals, and the `truth` if it is given. Returns the axes."""
        past, values, lower, upper = self._arrays[:4]
        return plot_forecast(ax, past, values, truth, (lower, upper))


@dataclass(frozen=True)
class Backtest:
    """What `echoform backtest` gives. Each table is a frame, or for an array a dict of arrays."""

    forecasts: Data
    """Each forecast and its intervals, beside its origin and its outcome."""
    by_step: Data
    """For each column and step ahead: the errors beside those of the naive forecasts, and the coverage."""
    overall: Data
    """The same over all steps ahead."""
    failures: dict[Any, str]


@keywords
class SeriesForecaster(Saved):
    """Forecasts series with a trend, seasons and noise, with intervals. It is what `echoform forecast` runs.

    A frame is read as the command reads a file. It may be long, with many series, and may end in rows that have inputs
    known in advance and no target. Of many series, one that fails is left out with a warning.

    Parameters
    ----------
    horizon : int
        The number of steps that the model is chosen for.
    season : float or list of float
        The seasons' periods, where 1 means none. By default they are found from the dates and the values.
    id, time, columns, inputs : str or list of str
        The columns that tell the series apart, make up the time, are forecast, and are known in advance. By default
        they are found.
    fill : "zero" or "skip"
        Whether missing rows and values are zeros, or unknown even if they are the most. By default a few are unknown.
    date_format : str
        How dates that are text are written, as for `strftime`.
    nodes, budget : int
        The size of the reservoirs, and the number of them that are tried.
    trust_all : bool
        Whether outliers count as real values. By default they are treated as gaps.
    symmetry, random_state, n_jobs, verbose
        As for a `Forecaster`.

    Attributes
    ----------
    failures_ : dict
        Why each series that has no model has none.
    notes_ : list of str
        What was left out or stepped over as a frame was read.
    """

    horizon: int | None = field(default=None, kw_only=False)
    season: float | Sequence[float] | None = None
    id: Names = None
    time: Names = None
    columns: Names = None
    inputs: Names = None
    fill: Literal["zero", "skip"] | None = None
    date_format: str | None = None
    nodes: int | None = None
    budget: int | None = None
    trust_all: bool | None = None
    symmetry: _symmetry.Symmetry | None = None
    verbose: bool | None = None

    def fit(self, X: Data, y: None = None) -> Self:
        """Chooses and trains the model of each series. NaN is a missing value."""
        if y is not None:
            raise ValueError("a SeriesForecaster takes no y; put the targets and any known inputs in one frame")
        facts: dict[str, Any] = {"failures": [], "notes": []}
        with Progress(self.verbose) as progress, naming_rows():
            if is_bare(X):
                if unread := [key for key in _FOR_FRAMES if getattr(self, key)]:
                    raise ValueError(f"{unread[0]} is for a frame, but X has only values")
                given = self._filled(bare(X, "X"))
                model = _native.fit_series(self._settings(), given.values, progress, self._threads)
                self._adopt_pair(model, given, given)
            else:
                rows = table(X, "X")
                model, names, facts = _native.fit_table(rows.source(self), self._settings(), progress, self._threads)
                rows.check_order(facts)
                self._adopt(model, names["inputs"], names["outputs"])._names = names
        self.failures_, self.notes_ = failures_of(facts), notes_of(facts)
        return self

    def forecast(self, history: Data, horizon: int | None = None) -> Data:
        """The steps after `history`, by default as many as the model was chosen for."""
        return self.outlook(history, horizon).values

    def outlook(self, history: Data, horizon: int | None = None, level: Levels = 0.9) -> Outlook:
        """The forecast, with intervals that should hold this share of the true values, or each of several shares."""
        self._require_fit()
        steps, levels = count(self._facts["horizon"] if horizon is None else horizon, "horizon"), _levels(level)
        if not is_bare(history):
            return self._outlook_of_table(history, steps, levels)
        if "inputs" not in self._facts:
            raise ValueError("the model is of many series, so the history must be a long frame")
        past = self._filled(self._series(history, "history"))
        arrays, outliers, cautions = _native.outlook(self._model, past.values, steps, levels, self._threads)
        parts = [following(past, array) for array in arrays]
        return _outlook(parts, levels, None, outliers, cautions, {}, [recent(past, steps), *arrays])

    def backtest(self, X: Data, origins: int | None = None, stride: int | None = None, level: Levels = 0.9) -> Backtest:
        """Forecasts from so many `origins`, `stride` steps apart, with a model of the steps before the first.

        The last forecast ends with the series. By default up to 20 follow each other, in its last third. The estimator
        need not be fitted, and stays as it is.
        """
        given, levels = table(X, "X"), _levels(level)
        plan = origins and count(origins, "origins"), stride and count(stride, "stride"), levels
        with Progress(self.verbose) as progress, naming_rows():
            answer = _native.backtest_table(given.source(self), self._settings(), plan, progress, self._threads)
        facts = answer["facts"]
        each = list(zip(facts["targets"], facts["accuracy"], strict=True))
        overall = [{"column": name, **accuracy} for name, (accuracy, _) in each]
        by_step = [
            {"column": name, "ahead": ahead, **accuracy}
            for name, (_, steps) in each
            for ahead, accuracy in enumerate(steps, 1)
        ]
        tables = given.columns(answer), _accuracy(by_step, levels), _accuracy(overall, levels)
        forecasts, by_step, overall = map(given.frame, tables)
        return Backtest(forecasts, by_step, overall, failures_of(facts))

    def anomalies(self, X: Data, threshold: float = 1.0) -> Data:
        """What `echoform anomalies` prints: each row with what was expected, its `score`, and 1 for an `anomaly`.

        It learns what is normal from `X` itself, so the estimator need not be fitted. An array gives a dict of arrays.
        """
        if not threshold > 0:
            raise ValueError(f"threshold is {threshold}, but must be above 0")
        given = table(X, "X")
        with naming_rows():
            answer = _native.anomalies_of_table(given.source(self), threshold, self._threads)
        failures_of(answer["facts"])
        return given.frame(given.columns(answer))

    @property
    def reports_(self) -> list[dict[str, Any]]:
        """For each channel: the method that won its backtest, the season, and the errors beside the naive ones.

        Those of many series also have their `id`.
        """
        facts = self._model.facts()
        if "ids" not in facts:
            return list(facts["reports"])
        each = zip(facts["ids"] or [None] * len(facts["reports"]), facts["reports"], strict=True)
        return [{"id": key, **report} for key, reports in each for report in reports or []]

    @property
    def summary_(self) -> str:
        """What won the backtest, in one sentence for each channel or for a whole collection."""
        return "\n".join(self._model.facts()["verdicts"])

    def _filled(self, given: Series) -> Series:
        """As the reader fills a frame."""
        return (
            replace(given, values=np.where(np.isnan(given.values), 0.0, given.values)) if self.fill == "zero" else given
        )

    def _settings(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in ("horizon", "nodes", "budget", "trust_all")}
        whole = isinstance(self.season, int | np.integer)
        seasons = None if whole or self.season is None else np.atleast_1d(self.season)
        settings |= {"season": self.season if whole else None, "seasons": seasons}
        return settings | {"symmetry": _symmetry.setting(self.symmetry), "seed": seed_of(self.random_state)}

    def _outlook_of_table(self, history: Data, steps: int, levels: list[float]) -> Outlook:
        given = table(history, "history")
        # The model's own inputs go before the keyword, since they name the categories that it knows.
        source = given.source(self)._replace(inputs=None)
        with naming_rows():
            answer = _native.forecast_table(source, self._model, self._names, steps, levels, self._threads)
        facts, columns = answer["facts"], given.columns(answer)
        targets, ends = [given.own(name) for name in facts["targets"]], 2 * len(levels)
        first = len(columns) - len(targets) * (1 + ends)
        keys, numbers = list(columns)[:first], list(columns.values())[first:]
        blocks = [numbers[: len(targets)], *(numbers[len(targets) + end :: ends] for end in range(ends))]
        named = [{key: columns[key] for key in keys} | dict(zip(targets, block, strict=True)) for block in blocks]
        parts = [given.forecast(part, keys, answer["lines"][0]) for part in named]
        past = np.array(facts["recent"], dtype=np.float64).reshape(-1, len(targets))
        arrays = [past, *(np.column_stack(block)[:steps] for block in blocks)]
        return _outlook(
            parts, levels, given.frame(columns), facts["outliers"], facts["cautions"], failures_of(facts), arrays
        )


def _levels(level: Levels) -> list[float]:
    return list(dict.fromkeys(float(one) for one in np.atleast_1d(level)))


def _outlook(
    parts: list[Data],
    levels: list[float],
    whole: Data,
    outliers: Any,
    cautions: list[str],
    failures: dict[Any, str],
    arrays: list[Array],
) -> Outlook:
    """`parts` are the forecast, and then the two ends at each level."""
    intervals = {level: (parts[1 + 2 * at], parts[2 + 2 * at]) for at, level in enumerate(levels)}
    found = [Outlier(*outlier) for outlier in outliers]
    if found:
        step, _, value, expected = found[-1]
        _warn(
            f"values set aside as bad: {len(found)}, such as {value:g} in row {step}, where about {expected:.4g} was "
            "expected; if they are real, fit with trust_all=True"
        )
    if cautions:
        _warn(cautions[0] + f"; an outlook's cautions has {len(cautions) - 1} more" * (len(cautions) > 1))
    return Outlook(parts[0], parts[1], parts[2], intervals, whole, found, cautions, failures, arrays)


def _accuracy(rows: list[dict[str, Any]], levels: list[float]) -> dict[str, Any]:
    """The rows as columns. With several levels, the name of each coverage ends in its percentage."""
    for row in rows:
        for level, share in zip(levels, row.pop("coverage"), strict=True):
            row["coverage" if len(levels) == 1 else f"coverage_{100 * level:g}"] = share
    return {key: np.array([np.nan if row[key] is None else row[key] for row in rows]) for key in rows[0]}
