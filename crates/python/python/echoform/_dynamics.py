"""What is measured of a forecaster as a dynamical system."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from . import _native
from ._data import Array, Data, series
from ._plot import Axes, axes
from .errors import SpectrumWarning, _warn


class Spectrum(np.ndarray[Any, np.dtype[np.float64]]):
    """The Lyapunov exponents that count as the system's, largest first. Arithmetic on it gives plain arrays."""

    errors: Array
    """The standard error of each, from the run's finite length."""
    doubtful: Array
    """The model's further exponents, which cannot be told from those of its own memory."""
    memory: float | None
    """The rate at which that memory fades, unless the model has none but delays."""
    step_error: float | None
    """For a model with no memory, its scaled one-step error on the history."""
    along_data: list[float] | None
    """The largest exponent and its error when the model is held to the history, if that is long enough."""
    kaplan_yorke: float | None
    """The Kaplan-Yorke dimension, unless the exponents sum to more than 0."""
    kaplan_yorke_bound: float | None
    """The same with the doubtful exponents counted, which overestimates it."""
    long_run: str | None
    """Whether the run was "sustained", "settles" or "strays", if that is known."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else array.view(np.ndarray)

    def __reduce__(self) -> tuple[Any, ...]:
        return _spectrum, (np.asarray(self), vars(self))


def _spectrum(exponents: Array, facts: dict[str, Any]) -> Spectrum:
    spectrum = exponents.view(Spectrum)
    vars(spectrum).update(facts)
    return spectrum


def spectrum_of(rates: list[list[float]], facts: dict[str, Any]) -> Spectrum:
    exponents, errors, doubtful = map(np.array, rates)
    for caveat in facts.pop("caveats"):
        _warn(caveat, SpectrumWarning)
    return _spectrum(exponents, facts | {"errors": errors, "doubtful": doubtful})


@dataclass(frozen=True)
class Statistics:
    """What a long series looks like. The last axis of each array is the channel."""

    mean: Array
    deviation: Array
    percentiles: Array = field(repr=False)
    """From 0 to 100."""
    autocorrelation: Array = field(repr=False)
    """From lag 0 on."""
    power: Array = field(repr=False)
    """The share of the variance at each of the `frequencies`."""

    @property
    def frequencies(self) -> Array:
        """In cycles per step."""
        return np.linspace(0, 0.5, len(self.power))


@dataclass(frozen=True)
class Comparison:
    """The statistics of a run beside those of the data. It prints as text."""

    data: Statistics
    run: Statistics
    distribution_distance: Array
    """For each channel, the Wasserstein distance between them, in the data's standard deviations."""
    spectral_distance: Array
    """For each channel, the share of the power that lies at other frequencies than in the data."""
    long_run: str
    """Whether the run is "sustained", "settles" or "strays"."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text

    def plot(self, channel: int = 0, ax: Axes | None = None) -> Axes:
        """Draws the two power spectra of a channel. Returns matplotlib's axes."""
        ax = axes(ax)
        for label, statistics, style in ("data", self.data, "k-"), ("run", self.run, "C1--"):
            ax.semilogy(statistics.frequencies, statistics.power[:, channel], style, label=label)
        ax.set(xlabel="cycles per step", ylabel="share of the variance")
        ax.legend()
        return ax


def comparison_of(found: dict[str, Any], text: str) -> Comparison:
    data, run = (
        Statistics(*(np.array([channel[each.name] for channel in found[side]], float).T for each in fields(Statistics)))
        for side in ("data", "run")
    )
    distances = np.array(found["distribution_distance"], float), np.array(found["spectral_distance"], float)
    return Comparison(data, run, *distances, found["long_run"], text)


def compare_statistics(data: Data, run: Data) -> Comparison:
    """The long-run statistics of any `run`, beside those of the `data`."""
    known = series(data, "data")
    return comparison_of(*_native.compare_statistics(known.values, series(run, "run", known.names).values))


@dataclass(frozen=True)
class BifurcationDiagram:
    """A model's attractors along a parameter."""

    values: Array = field(repr=False)
    points: list[Array] = field(repr=False)
    """For each value, the `section` of its runs that did not escape."""
    fates: list[str] = field(repr=False)
    """For each value, whether the model "moves", "rests" or "escapes" from all that it knows."""
    section: str
    trained: tuple[float, float]
    """The range of the parameter in training."""
    crises: tuple[float | None, float | None]
    """Below and above that range, where the attractor first changes suddenly."""
    crisis: float | None
    """The nearer of the two."""
    doubtful: tuple[float | None, float | None]
    """In place of a crisis, such a change of an attractor that had far outgrown the data: perhaps the model's own failure."""

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draws the points over the parameter, with the training range and any crisis. Returns matplotlib's axes."""
        ax = axes(ax)
        ax.axvspan(*self.trained, color="C0", alpha=0.15, linewidth=0, label="trained")
        ax.plot(np.repeat(self.values, list(map(len, self.points))), np.concatenate(self.points), "k.", markersize=1)
        for index, crisis in enumerate(crisis for crisis in self.crises if crisis is not None):
            ax.axvline(crisis, color="C1", linestyle="--", label="crisis" * (index == 0))
        ax.update_datalim([(self.values.min(), 0), (self.values.max(), 0)], updatey=False)
        ax.autoscale_view()
        ax.set(xlabel="parameter", ylabel=self.section)
        ax.legend()
        return ax


def diagram_of(found: dict[str, Any], crisis: float | None) -> BifurcationDiagram:
    values, points, fates = ([one[key] for one in found["slices"]] for key in ("value", "points", "fate"))
    trained, crises, doubtful = (tuple(found[key]) for key in ("trained", "crises", "doubtful"))
    return BifurcationDiagram(
        np.array(values), list(map(np.array, points)), fates, found["section"], trained, crises, crisis, doubtful
    )
