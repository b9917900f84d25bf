"""pandas and polars frames: their values, names and dates. Neither library is imported unless it is in use."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

UNEVEN = (
    "the dates are not evenly spaced, but a model takes each row for one step; give each missing date a row of NaN, "
    "as pandas' asfreq and polars' upsample do, or pass the bare values"
)
_NO_DATES = np.empty(0, "datetime64[s]")
_DAY, _MONTH = 86_400, 2_629_746


def same_step(first: str, second: str) -> bool:
    """Whether two steps, as a model file writes them, agree as well as months do. A step with no unit always does."""
    units, steps = {"s": 1, "month": _MONTH, "months": _MONTH}, [step.partition(" ") for step in (first, second)]
    seconds = [float(size) * units[unit] for size, _, unit in steps if unit in units]
    return max(seconds) <= 1.1 * min(seconds)


class Frame(ABC):
    """A frame or one of its columns. Its first column of dates, if it has one, is the time and no channel."""

    def __init__(self, data: Any, flat: bool) -> None:
        self.flat = flat
        self.data = data.to_frame() if flat else data
        self.time = next((name for name in self.data.columns if self.holds_dates(name)), None)
        self.names: list[Any] = [name for name in self.data.columns if self.time is None or name != self.time]

    def choose(self, names: Sequence[str], what: str) -> None:
        """Keeps these channels, in this order. Numbered columns and a lone one go by position."""
        if self.flat or not any(isinstance(name, str) for name in self.names):
            return
        if missing := [name for name in names if name not in self.names]:
            raise ValueError(f"{what} lacks the columns {missing}, which the model was fitted on; it has {self.names}")
        self.names = list(names)

    def numbers(self, what: str) -> Any:
        """The channels as an array, with NaN for what is missing."""
        if len(set(self.names)) < len(self.names):
            raise ValueError(f"{what} has two columns of the same name")
        if others := [name for name in self.names if not self.holds_numbers(name)]:
            raise TypeError(f"the columns {others} of {what} do not hold numbers; drop or convert them")
        return self.values()

    def check_order(self, what: str) -> None:
        """Refuses rows that are not the steps of a series, from the oldest."""
        dates = self.dates()
        if not np.all(dates[1:] > dates[:-1]):
            raise ValueError(f"the dates of {what} must rise from row to row; sort them, and drop repeated ones")

    def is_even(self) -> bool:
        """Whether the dates, if there are any, follow a calendar and skip none of it."""
        try:
            return len(self.dates()) < 3 or self.later_times(1) is not None
        except ValueError:
            return False

    def is_labelled(self) -> bool:
        """Whether an index says more of the rows than their number."""
        return False

    def step(self) -> str | None:
        """The usual time between rows, if they have dates."""
        gaps = np.diff(self.dates()) / np.timedelta64(1, "s")
        if not len(gaps):
            return None
        usual = np.sort(gaps)[(len(gaps) - 1) // 2]
        if usual < 28 * _DAY or np.all(gaps == usual):
            return f"{usual:.7g} s"
        months = round(usual / _MONTH)
        return "1 month" if months == 1 else f"{months} months"

    @abstractmethod
    def dates(self) -> Any:
        """The times as NumPy's, or an empty array of those."""

    @abstractmethod
    def holds_dates(self, name: Any) -> bool: ...

    @abstractmethod
    def holds_numbers(self, name: Any) -> bool: ...

    @abstractmethod
    def values(self) -> Any: ...

    @abstractmethod
    def later_times(self, steps: int) -> Any:
        """The times that follow these. It raises `ValueError` if the dates are uneven."""

    @abstractmethod
    def like(self, values: Any, names: Sequence[Any], flat: bool, later: bool) -> Any:
        """A frame of `values`, at this one's times or at the `later` ones that follow them."""


class _Pandas(Frame):
    def holds_dates(self, name: Any) -> bool:
        dtype = self.data.dtypes[name]
        return getattr(dtype, "kind", "") == "M" or isinstance(dtype, sys.modules["pandas"].PeriodDtype)

    def holds_numbers(self, name: Any) -> bool:
        column = self.data[name]
        return (column.infer_objects() if column.dtype == object else column).dtype.kind in "biuf"

    def values(self) -> Any:
        chosen = self.data if self.names == list(self.data.columns) else self.data[self.names]
        return chosen.to_numpy(dtype=np.float64, na_value=np.nan)

    def is_labelled(self) -> bool:
        return any(self.data.index.names) or self.data.index.nlevels > 1 or self.data.index.dtype.kind not in "iuf"

    def check_order(self, what: str) -> None:
        index = self.data.index
        if len(self.dates()) or len(index) < 3 or index.is_monotonic_increasing or not index.is_unique:
            return super().check_order(what)
        # Row numbers fall in a frame that was turned round on purpose. Times fall in one that needs it.
        falls = index.is_monotonic_decreasing
        if falls if self.is_labelled() else not falls:
            raise ValueError(
                f"the index of {what} {'falls' if falls else 'is shuffled'}, but the rows of a series must run from the "
                "oldest; use sort_index(), split with shuffle=False, or reset_index(drop=True) if the order is right"
            )

    def times(self) -> Any:
        return self.data.index if self.time is None else sys.modules["pandas"].Index(self.data[self.time])

    def dates(self) -> Any:
        pandas, times = sys.modules["pandas"], self.times()
        times = times.to_timestamp() if isinstance(times, pandas.PeriodIndex) else times
        if not isinstance(times, pandas.DatetimeIndex):
            return _NO_DATES
        return (times.tz_convert(None) if times.tz else times).to_numpy()

    def later_times(self, steps: int) -> Any:
        pandas, times = sys.modules["pandas"], self.times()
        if isinstance(times, pandas.PeriodIndex):
            if np.any(np.diff(times.asi8) != times.freq.n):
                raise ValueError(UNEVEN)
            return pandas.period_range(times[-1] + 1, periods=steps, name=times.name)
        if isinstance(times, pandas.DatetimeIndex):
            frequency = times.freq or pandas.DatetimeIndex(times, freq="infer").freq or _month_step(times)
            if frequency is None:
                raise ValueError(UNEVEN)
            return pandas.date_range(times[-1], periods=steps + 1, freq=frequency, name=times.name, unit=times.unit)[1:]
        gaps = np.diff(times.to_numpy()) if times.dtype.kind in "ifm" else []
        if len(gaps) and gaps[0] > 0 * gaps[0] and np.allclose(gaps / gaps[0], 1.0):
            return pandas.Index(times[-1] + gaps[0] * np.arange(1, steps + 1), name=times.name)
        return pandas.RangeIndex(len(times), len(times) + steps)

    def like(self, values: Any, names: Sequence[Any], flat: bool, later: bool) -> Any:
        pandas, times = sys.modules["pandas"], self.later_times(len(values)) if later else self.times()
        if flat:
            return pandas.Series(values[:, 0], index=times if later else self.data.index, name=names[0])
        if self.time is None:
            return pandas.DataFrame(values, index=times, columns=names)
        frame = pandas.DataFrame(values, index=None if later else self.data.index, columns=names)
        frame.insert(0, self.time, times)
        return frame


def _month_step(times: Any) -> Any:
    """The step of dates such as the 15th of each month, which pandas has no name for."""
    months = set(np.diff(12 * times.year + times.month))
    if len(months) == 1 and times.day.nunique() == 1:
        return sys.modules["pandas"].DateOffset(months=int(months.pop()))
    return None


class _Polars(Frame):
    def holds_dates(self, name: Any) -> bool:
        polars = sys.modules["polars"]
        return self.data.schema[name] in (polars.Date, polars.Datetime)

    def holds_numbers(self, name: Any) -> bool:
        dtype = self.data.schema[name]
        return bool(dtype.is_numeric() or dtype == sys.modules["polars"].Boolean)

    def values(self) -> Any:
        return self.data[self.names].cast(sys.modules["polars"].Float64).to_numpy(order="c")

    def dates(self) -> Any:
        return _NO_DATES if self.time is None else self.data[self.time].to_numpy()

    def later_times(self, steps: int) -> Any:
        polars, times = sys.modules["polars"], self.data[self.time]
        first, gap = polars.lit(times[:1]).first(), times.diff()[-1]
        if gap is not None:
            count, months = polars.int_range(len(times) + steps), round(gap.days / 30.4)
            monthly = first.dt.offset_by(polars.format("{}mo", count * months))
            calendars = [
                monthly.dt.month_end(),
                monthly,
                first.dt.offset_by(polars.format("{}d", count * round(gap.total_seconds() / 86400))),
                first + polars.lit(times.diff()[-1:]).first() * count,
                first.dt.add_business_days(count, roll="forward"),
            ]
            for calendar in calendars:
                grid = polars.select(calendar).to_series().cast(times.dtype)
                if grid[: len(times)].equals(times):
                    return grid[len(times) :].alias(times.name)
        raise ValueError(UNEVEN)

    def like(self, values: Any, names: Sequence[Any], flat: bool, later: bool) -> Any:
        frame = sys.modules["polars"].from_numpy(values, schema=[str(name) for name in names], orient="row")
        if self.time is None:
            return frame.to_series() if flat else frame
        times = self.later_times(len(values)) if later else self.data[self.time]
        return frame.to_series() if flat else frame.insert_column(0, times)


def frame_of(data: object) -> Frame | None:
    for library, kind in (("pandas", _Pandas), ("polars", _Polars)):
        module = sys.modules.get(library)
        if module and isinstance(data, module.DataFrame | module.Series):
            return kind(data, isinstance(data, module.Series))
    return None
