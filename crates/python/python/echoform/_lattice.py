"""The layout of a field, and arrays of its frames."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from . import _native
from ._data import Data, Series, count, floats, series
from ._frames import frame_of
from ._plot import following
from ._symmetry import Action
from .errors import DivergedError

# A longer last axis is more likely to be the sites of a collection's series than the channels of a site.
_MOST_IMPLIED_CHANNELS = 16


@dataclass(frozen=True)
class Lattice:
    """Sites that all obey one law, for `Forecaster(lattice=...)`. Start from `ring`, `line`, `torus` or `rectangle`.

    Frames have the shape (steps, sites) or (steps, rows, columns), with a last axis more if a site has several
    channels. They may also be flat, one row for each step, if the `shape` and the `channels` are given here. Several
    series are a list. The fitted model forecasts lattices of any size.

    Parameters
    ----------
    channels : int
        The values at each site. `None` takes them from the frames' shape.
    radius, taps : int
        How many sites away, and how many frames back, a site reads. `None` lets the fit choose.
    features : "nodes", "products" or "linear"
        What a site's readout sees beside its neighbours. `None` lets the fit choose.
    """

    periodic: bool
    shape: tuple[int | None, ...]
    channels: int | None = None
    radius: int | None = None
    taps: int | None = None
    features: str | None = None
    symmetries: tuple[tuple[Action, Action | None], ...] = ()

    @classmethod
    def ring(cls, sites: int | None = None, **settings: Any) -> Self:
        """Sites around a circle."""
        return cls(True, (sites,), **settings)

    @classmethod
    def line(cls, sites: int | None = None, **settings: Any) -> Self:
        """Sites between two ends."""
        return cls(False, (sites,), **settings)

    @classmethod
    def torus(cls, rows: int | None = None, columns: int | None = None, **settings: Any) -> Self:
        """A grid whose opposite edges are joined."""
        return cls(True, (rows, columns), **settings)

    @classmethod
    def rectangle(cls, rows: int | None = None, columns: int | None = None, **settings: Any) -> Self:
        """A grid with four edges."""
        return cls(False, (rows, columns), **settings)

    def reflection(self, axis: int = 0, on_channels: Action | None = None) -> Self:
        """Declares that the law holds in a mirror that reverses `axis`, if the channels change by `on_channels`."""
        return self.symmetry(Action.flip(len(self.shape), [axis]), on_channels)

    def rotation(self, on_channels: Action | None = None) -> Self:
        """Declares that a grid's law holds after a quarter turn. A vector's components (a, b) become (-b, a)."""
        if len(self.shape) != 2:
            raise ValueError("only a torus or a rectangle can be rotated")
        return self.symmetry(Action(((1, True), (0, False))), on_channels)

    def symmetry(self, on_axes: Action, on_channels: Action | None = None) -> Self:
        """Declares that the law holds if the coordinates change by `on_axes`, and the channels by `on_channels`."""
        return replace(self, symmetries=(*self.symmetries, (on_axes, on_channels)))


@dataclass(frozen=True)
class Frames:
    """A series of a field, with each frame flat."""

    flat: Series
    sites: tuple[int, ...]
    channels: int
    given: tuple[int, ...]
    """The shape in which a frame came."""

    @property
    def grid(self) -> tuple[int, ...] | None:
        return self.sites if len(self.sites) == 2 else None


def is_several(data: Data, lattice: Lattice) -> bool:
    """Whether `data` is a list of series, and not one of frames."""
    if not isinstance(data, list | tuple) or not data:
        return False
    return frame_of(data[0]) is not None or np.ndim(data[0]) > len(lattice.shape) + ((lattice.channels or 1) > 1)


def frames(data: Data, lattice: Lattice, what: str, names: Sequence[str] = ()) -> Frames:
    axes, channels = len(lattice.shape), lattice.channels and count(lattice.channels, "channels")
    if frame_of(data) is None and (values := floats(data, what)).ndim > 2:
        sites, rest = values.shape[1 : 1 + axes], values.shape[1 + axes :]
        found = math.prod(rest)
        if len(rest) > 1 or (found != channels if channels else found > _MOST_IMPLIED_CHANNELS):
            raise ValueError(
                f"{what} has the shape {values.shape}, which would give a site {found} channels; give the lattice "
                "those channels if that is so, and several series as a list"
            )
        flat = values.reshape(len(values), math.prod(values.shape[1:]))
        return Frames(Series(flat, False), sites, found, values.shape[1:])
    table = series(data, what, names)
    table.check_states()
    _check_sites(table.names, what)
    width, channels = table.values.shape[1], channels or 1
    if axes == 1:
        return Frames(table, (width // channels,), channels, (width,))
    if None in lattice.shape:
        raise ValueError(f"{what} must have the shape (steps, rows, columns), or the lattice its rows and columns")
    return Frames(table, tuple(count(side, "a side") for side in lattice.shape), channels, (width,))


def _check_sites(names: list[str], what: str) -> None:
    """A pivot table sorts its columns as text, with u10 before u2. Names with a sign or a point are not judged."""
    sites = [[int(number) for number in re.findall(r"\d+", name)] for name in names]
    if all(sites) and not re.search("[.-]", "".join(names)) and sorted(sites) not in (sites, sites[::-1]):
        raise ValueError(f"the columns of {what} must run site by site, as u0, v0, u1, v1 do, but begin {names[:4]}")


def fit(lattice: Lattice, X: Data, settings: dict[str, Any], threads: int) -> tuple[_native.Model, Frames]:
    """The model, and the first series. `settings` are the forecaster's other keywords."""
    if not isinstance(lattice, Lattice):
        raise TypeError(f"lattice must be a Lattice or None, but is {lattice!r}")
    if unused := sorted(settings.keys() - {"nodes", "seed", "input_scale", "noise", "penalty"}):
        raise ValueError(f"a model on a lattice takes no {' or '.join(unused)}; see help(Lattice) for its settings")
    listed = list(X) if is_several(X, lattice) else [X]
    first = frames(listed[0], lattice, "X")
    every = [first, *(frames(one, lattice, f"X[{at}]", first.flat.names) for at, one in enumerate(listed[1:], 1))]
    for one in every:
        if any(side not in (None, found) for side, found in zip(lattice.shape, one.sites, strict=True)):
            raise ValueError(f"the lattice has the shape {lattice.shape}, but the frames have {one.sites}")
        if (one.sites, one.channels) != (first.sites, first.channels):
            raise ValueError(f"the frames of one series have the shape {first.given}, and of another {one.given}")
    same = Action.identity(first.channels)
    layout = {
        "periodic": lattice.periodic,
        "shape": first.grid,
        "channels": first.channels,
        "symmetries": [(on_axes.sources, (on_channels or same).sources) for on_axes, on_channels in lattice.symmetries],
    }
    chosen = {"radius": lattice.radius, "taps": lattice.taps, "features": lattice.features}
    values = [one.flat.values for one in every]
    return _native.fit_lattice(settings | chosen | {"lattice": layout}, values, threads), first


def lattice_of(model: _native.Model) -> Lattice:
    """The layout of a fitted model."""
    layout = model.recipe()["lattice"]
    return Lattice(layout["periodic"], tuple(layout["shape"] or [None]), layout["channels"])


def history_for(model: _native.Model, data: Data, names: Sequence[str]) -> tuple[_native.Model, Frames]:
    """The model on the lattice of a history, and that history. A table with other columns is another lattice."""
    table = frame_of(data)
    same = table is not None and len(table.names) <= len(names)
    given = frames(data, lattice_of(model), "history", names if same else ())
    return _native.resized(model, given.grid), given


def forecasts(model: _native.Model, history: Data, names: Sequence[str], horizon: int, threads: int) -> Data:
    """The forecast after a history, or after each of a list."""
    if is_several(history, lattice_of(model)):
        return [_forecast(*history_for(model, one, names), horizon, threads) for one in history]
    return _forecast(*history_for(model, history, names), horizon, threads)


def _forecast(model: _native.Model, past: Frames, horizon: int, threads: int) -> Data:
    """The frames after `past`, in its own form."""
    try:
        future = _native.forecast_field(model, past.flat.values, horizon, threads)
    except DivergedError as error:
        error.valid = None if error.valid is None else error.valid.reshape(-1, *past.given)
        raise
    return following(past.flat, future) if len(past.given) == 1 else future.reshape(horizon, *past.given)
