"""Users' data and numbers in the forms that the native module takes."""

import numbers
import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ._frames import UNEVEN, Frame, frame_of

Array: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Data: TypeAlias = Any
"""An array, nested lists, or a pandas or polars frame or column. A result is of the same sort as the input."""
Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"
Path: TypeAlias = str | os.PathLike[str]


def floats(data: Data, what: str) -> Array:
    """`data` as C-ordered float64, copied only if it is not that already."""
    if data is None:
        raise TypeError(f"{what} is None, but must be an array")
    if hasattr(data, "tocoo"):
        raise TypeError(f"{what} is sparse, but must be dense; call toarray()")
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"the rows of {what} differ in length") from error
    if array.ndim == 0 and not isinstance(data, numbers.Number) and array.dtype.kind in "OU":
        raise TypeError(f"{what} is a {type(data).__name__}, but must be an array or a frame of numbers")
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: give the real and imaginary parts of {what} a channel each")
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{what} must hold numbers, but its dtype is {array.dtype}")
    array = np.asarray(array, np.float64, order="C")
    if hasattr(data, "filled") and hasattr(data, "mask"):
        return np.where(data.mask, np.nan, array)
    return array if array.flags.aligned else array.copy()


def one_step(values: Data) -> Array | float:
    """A step that is neither a float nor a float64 vector. `None` is a missing value."""
    array = floats(np.nan if values is None else values, "a step")
    if array.size != max(array.shape, default=1):
        raise ValueError(f"a step has one value for each channel, but its shape is {array.shape}")
    return array.reshape(-1) if array.ndim else float(array)


def matrix(data: Data, what: str) -> Array:
    array = floats(data.toarray() if hasattr(data, "toarray") else data, what)
    if array.ndim != 2:
        raise ValueError(f"{what} must be a matrix, but its shape is {array.shape}")
    return array


@dataclass(slots=True)
class Series:
    """Values of shape (steps, channels), and how they were given."""

    values: Array
    flat: bool
    frame: Frame | None = None

    @property
    def names(self) -> list[str]:
        """The channels' names, if all have one."""
        names = self.frame.names if self.frame else []
        return list(names) if all(isinstance(name, str) and name for name in names) else []

    def check_states(self) -> None:
        """Refuses a frame whose rows are not a system's states at even steps."""
        if self.frame and not self.frame.is_even():
            raise ValueError(UNEVEN)
        for name, values in zip(self.names, self.values.T, strict=False):
            steps = np.diff(values)
            # A few steps of a smooth state can be even by chance.
            if len(self.names) > 1 and len(steps) >= 8 and steps[0] and np.allclose(steps, steps[0], atol=0):
                raise ValueError(f"the column {name!r} only counts the steps; make it the index, or drop it")

    def alongside(self, values: Array, names: Sequence[Any], flat: bool) -> Data:
        """`values`, which have a row for each of these steps, in the form that these came in."""
        if self.frame is None:
            return values[:, 0] if flat else values
        return self.frame.like(values, names or range(values.shape[1]), flat, later=False)


def series(data: Data, what: str, names: Sequence[str] = (), *, ordered: bool = True) -> Series:
    """One series. A frame's channels are chosen by `names`, if there are any."""
    frame = None if type(data) is np.ndarray else frame_of(data)
    if frame:
        if names:
            frame.choose(names, what)
        if ordered:
            frame.check_order(what)
        return Series(floats(frame.numbers(what), what), frame.flat, frame)
    values = floats(data, what)
    if values.ndim not in (1, 2):
        raise ValueError(f"{what} must have the shape (steps, channels) or (steps,), but has {values.shape}")
    return Series(values[:, None] if values.ndim == 1 else values, values.ndim == 1)


def is_collection(data: Data) -> bool:
    """Whether `data` holds several series. Nested lists of numbers are one series, if they form a matrix."""
    if not isinstance(data, list | tuple):
        return getattr(data, "ndim", 0) == 3
    first = data[0] if data else None
    if not isinstance(first, list | tuple):
        return bool(getattr(first, "shape", ()))
    return (
        bool(first)
        and np.ndim(first[0]) > 0
        or any(not hasattr(row, "__len__") or len(row) != len(first) for row in data)
    )


def collection(data: Data, what: str, names: Sequence[str] = (), channels_first: bool | None = None) -> list[Series]:
    """Each series of a collection. Frames are matched by name to `names`, or else to the first."""
    every: list[Series] = []
    for index, case in enumerate(data):
        if channels_first and frame_of(case) is None:
            case = floats(case, what).T
        every.append(series(case, f"{what}[{index}]", names or (every[0].names if every else ())))
    if not every:
        raise ValueError(f"{what} holds no series")
    return every


def values_of(every: Sequence[Series]) -> list[Array]:
    return [one.values for one in every]


def count(value: Any, what: str) -> int:
    """A whole number that fits the native module's."""
    try:
        whole = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} must be a whole number, but is {value!r}") from None
    if not 0 <= whole < 2**63:
        raise ValueError(f"{what} is {whole}, but must be from 0 to 2**63 - 1")
    return whole


def seed_of(random_state: Seed) -> int:
    """`None` is the seed 0, so that results repeat. A NumPy generator is asked for a seed."""
    if random_state is None:
        return 0
    if hasattr(random_state, "bytes"):
        return int.from_bytes(random_state.bytes(8), "little")
    return count(random_state, "random_state")


def threads_of(n_jobs: int | None) -> int:
    """`None` and -1 give 0, which stands for all cores. -2 is all but one, and so on."""
    if n_jobs is None or n_jobs == -1:
        return 0
    if n_jobs == 0 or count(abs(n_jobs), "n_jobs") > 4096:
        raise ValueError(f"n_jobs is {n_jobs}, but must be from 1 to 4096, negative or None")
    return int(n_jobs) if n_jobs > 0 else max((os.cpu_count() or 1) + 1 + int(n_jobs), 1)
