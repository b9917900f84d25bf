"""Tables of series. They go to the command's reader as CSV, and its answers come back in the form that they came in."""

import io
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ._data import Data, Series, is_collection, series
from ._frames import Frame, frame_of
from .errors import _warn

Columns = dict[Any, Any]
# A row of the frame is on this much later a line of the text.
_FIRST_LINE = 2


class Source(NamedTuple):
    """A table, and the keywords that say how to read it."""

    text: bytes
    id: str | None
    columns: list[str] | None
    inputs: list[str] | None
    time: str | None
    date_format: str | None
    fill: str | None


def _by_row(message: str) -> str:
    message = re.sub(r"\bline 1\b", "the header", message)
    return re.sub(r"\bline (\d+)", lambda line: f"row {int(line[1]) - _FIRST_LINE}", message)


@contextmanager
def naming_rows() -> Iterator[None]:
    """Has an error name the row, from 0, where the reader names a line."""
    try:
        yield
    except ValueError as error:
        error.args = (_by_row(str(error)),)
        raise


def notes_of(facts: dict[str, Any]) -> list[str]:
    return [_by_row(note) for note in facts["notes"]]


def failures_of(facts: dict[str, Any]) -> dict[Any, str]:
    """Why each series that was left out failed, by its identifier as text. It also warns of them."""
    failures = {(key[0] if len(key) == 1 else tuple(key)): _by_row(reason) for key, reason in facts["failures"]}
    if failures:
        key, reason = next(iter(failures.items()))
        _warn(f"{len(failures)} series failed, and are left out; the first is {key!r}: {reason}")
    return failures


class Table(ABC):
    """The data of one call."""

    data: Any
    given: Any = None
    """A pandas frame as it came, with its index."""
    flat = False
    names: Sequence[Any] = ()
    values: list[str] | None = None
    """The targets, where the form of the data leaves no doubt about them."""
    time: str | None = None

    def source(self, keywords: Any) -> Source:
        """The text, with an estimator's keywords."""
        text = self.csv(self.names)
        if b"\n#" in text:  # which would start a comment
            text = self.csv([*self.names[1:], self.names[0]])
        if text.count(b"\n") != len(self.data) + 1 or b"\r" in text:
            raise ValueError("a name or a cell of the frame has a line break in it")
        ids, columns, inputs, time = (_listed(getattr(keywords, key)) for key in ("id", "columns", "inputs", "time"))
        joined = ",".join(ids) if ids else None, ",".join(time) if time else self.time
        return Source(text, joined[0], columns or self.values, inputs, joined[1], keywords.date_format, keywords.fill)

    def check_order(self, facts: dict[str, Any]) -> None:
        """Where the reader found neither times nor series, it took the rows as they came."""
        if facts["time"] is None and not facts["ids"] and (frame := frame_of(self.given)):
            frame.check_order("the frame")

    def own(self, name: str) -> Any:
        """The data's own name for one of the reader's."""
        return next((own for own in self.names if " ".join(str(own).split()) == name), name)

    def columns(self, answer: dict[str, Any]) -> Columns:
        """The identifiers and the columns of an answer, with the times in the type that they came in."""
        self.check_order(answer["facts"])
        rows, time = np.array(answer["lines"]) - _FIRST_LINE, self.own(answer["facts"]["time"])
        columns = {name: self.take(name, rows) for name in map(self.own, answer["facts"]["ids"])}
        for name, cells in zip(answer["header"], answer["columns"], strict=True):
            if isinstance(cells, list) and isinstance(cells[0], str):
                columns[self.own(name)] = self.times(time, cells) if time in self.names else cells
            else:
                columns[self.own(name)] = np.ravel(cells)
        return columns

    def forecast(self, columns: Columns, keys: list[Any], line: int) -> Data:
        """The form of a history that ends on this line. The `keys` are the identifiers and the time."""
        return self.frame(columns)

    def take(self, name: Any, rows: Any) -> Any:
        raise KeyError(name)

    def times(self, name: Any, labels: list[str]) -> Any:
        return labels

    @abstractmethod
    def csv(self, names: Sequence[Any]) -> bytes: ...

    @abstractmethod
    def frame(self, columns: Columns) -> Data: ...


def _listed(names: Any) -> list[str] | None:
    return None if names is None else [str(name) for name in (names if isinstance(names, list | tuple) else [names])]


class _Array(Table):
    """Its channels are `y`, or `y0`, `y1` and so on, and an answer is a dict of arrays."""

    def __init__(self, data: Data, what: str) -> None:
        self.data, self.time = bare(data, what).values, "none"
        channels = self.data.shape[1]
        self.names = self.values = ["y"] if channels == 1 else [f"y{channel}" for channel in range(channels)]

    def csv(self, names: Sequence[Any]) -> bytes:
        text = io.BytesIO()
        np.savetxt(text, self.data, fmt="%.17g", delimiter=",", header=",".join(names), comments="")
        return text.getvalue()

    def frame(self, columns: Columns) -> Data:
        return columns


class _Pandas(Table):
    def __init__(self, frame: Frame) -> None:
        self.pandas, self.flat, self.given = sys.modules["pandas"], frame.flat, frame.data
        repeated = set(frame.data.index.names) <= set(frame.data.columns)  # as `set_index(drop=False)` leaves it
        self.data = frame.data.reset_index(drop=repeated or not frame.is_labelled())
        self.names = list(self.data.columns)
        self.levels = self.names[: len(self.names) - len(frame.data.columns)]
        self.values = [str(name) for name in frame.data.columns] if frame.flat else None
        self.time = str(self.levels[0]) if frame.flat and len(self.levels) == 1 else None

    def csv(self, names: Sequence[Any]) -> bytes:
        periods = [name for name in names if isinstance(self.data[name].dtype, self.pandas.PeriodDtype)]
        data = self.data[list(names)].copy(deep=False)
        for name in periods:
            data[name] = data[name].dt.to_timestamp()
        return bytes(data.to_csv(index=False, na_rep="NaN", lineterminator="\n").encode())

    def take(self, name: Any, rows: Any) -> Any:
        return self.data[name].iloc[rows].reset_index(drop=True)

    def times(self, name: Any, labels: list[str]) -> Any:
        column, times = self.data[name], self.pandas.Series(labels)
        if isinstance(column.dtype, self.pandas.PeriodDtype):
            return self.pandas.to_datetime(times).dt.to_period(column.dt.freq)
        if isinstance(column.dtype, self.pandas.DatetimeTZDtype):
            # Days and months keep their hour when the clocks change.
            if column.dt.time.nunique() == 1:
                times = self.pandas.to_datetime(times.str[:19]).dt.tz_localize(column.dt.tz, True, "shift_forward")
            return self.pandas.to_datetime(times, utc=True).astype(column.dtype)
        return times.astype(column.dtype) if column.dtype.kind in "iufM" else times

    def frame(self, columns: Columns) -> Data:
        return self.pandas.DataFrame(columns)

    def forecast(self, columns: Columns, keys: list[Any], line: int) -> Data:
        frame = self.frame(columns)
        if self.levels and set(self.levels) <= set(keys):
            frame = frame.set_index(self.levels).rename_axis(self.given.index.names)
        elif not keys and (past := frame_of(self.given.iloc[: line - _FIRST_LINE + 1, :0])):
            frame = past.like(frame.to_numpy(), list(columns), flat=False, later=True)
        return frame.iloc[:, -1] if self.flat else frame


class _Polars(Table):
    def __init__(self, frame: Frame) -> None:
        self.polars, self.data, self.names = sys.modules["polars"], frame.data, frame.data.columns

    def csv(self, names: Sequence[Any]) -> bytes:
        return bytes(self.data[list(names)].write_csv(null_value="NaN").encode())

    def take(self, name: Any, rows: Any) -> Any:
        return self.data[name].gather(rows)

    def times(self, name: Any, labels: list[str]) -> Any:
        column, times = self.data[name], self.polars.Series(labels)
        if column.dtype != self.polars.Datetime:
            return times.str.to_date() if column.dtype == self.polars.Date else times.cast(column.dtype, strict=False)
        zone = column.dtype.time_zone
        # Days and months keep their hour when the clocks change.
        if zone and column.dt.time().n_unique() == 1:
            return times.str.head(19).str.to_datetime().dt.replace_time_zone(zone).cast(column.dtype)
        return times.str.to_datetime(time_unit=column.dtype.time_unit, time_zone=zone)

    def frame(self, columns: Columns) -> Data:
        return self.polars.DataFrame(columns, nan_to_null=True)


def table(data: Data, what: str) -> Table:
    frame = frame_of(data)
    if frame is None or is_bare(data):
        return _Array(data, what)
    if len(set(frame.data.columns)) < len(frame.data.columns):
        raise ValueError(f"{what} has two columns of the same name")
    if getattr(frame.data.columns, "nlevels", 1) > 1:
        raise ValueError(f"the columns of {what} have several levels; give each a single name")
    return _Pandas(frame) if hasattr(data, "iloc") else _Polars(frame)


def bare(data: Data, what: str) -> Series:
    if is_collection(data):
        raise ValueError(f"{what} holds several series; put them in one long frame, with a column that names each")
    return series(data, what)


def is_bare(data: Data) -> bool:
    """Whether `data` has only values: no dates, identifiers or inputs."""
    frame = frame_of(data)
    return frame is None or frame.flat and not frame.is_labelled()
