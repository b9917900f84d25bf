"""Storing patterns in a reservoir, and recalling and morphing them with conceptors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from . import _native
from ._conceptor import Conceptor, _unwrapped
from ._data import Array, Data, count, floats, matrix, seed_of, series
from ._estimator import Saved, keywords
from ._layers import Reservoir
from ._plot import Axes, axes
from ._progress import Progress


class Recall(NamedTuple):
    """A pattern's aperture, and the NRMSE with which it comes back."""

    aperture: float
    error: float


class Added(NamedTuple):
    """The new pattern's recall error, the quota now in use and its part in that, and how far earlier ones moved."""

    error: float
    quota: float
    quota_taken: float
    drift: float


@dataclass(frozen=True)
class Cue:
    """What a cue brought back: a pattern's name or a matrix. `generate(cue, steps)` goes on where the cue ended."""

    pattern: str | Array
    mismatch: float
    """The NRMSE between the cue and the recall."""
    _rollout: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class ApertureSearch:
    """The aperture at the trough of the attenuation, if `is_trough`, and the whole curve."""

    aperture: float
    attenuations: Array
    is_trough: bool
    apertures: Array

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draws the attenuation against the aperture. Returns matplotlib's axes."""
        ax = axes(ax)
        ax.loglog(self.apertures, self.attenuations, marker="o")
        ax.axvline(self.aperture, color="k", linestyle=":")
        ax.set(xlabel="aperture", ylabel="attenuation")
        return ax


Pattern: TypeAlias = "str | Mapping[str, float] | Cue | Conceptor | Array"
"""A name, a morph as the weight of each name, a cue's result, or a conceptor or matrix of your own."""
Start: TypeAlias = "str | int | Array | None"
"""The last state of a named pattern, a seed for a random state, or the state itself."""
Control: TypeAlias = "Literal['auto', 'fixed', 'refit', 'loop'] | Mapping[str, float] | None"
"""What keeps a run on its pattern. A dict has the `rate`, `gain` or `aperture` of the control loop."""


def _named(patterns: Mapping[str, Data]) -> list[tuple[str, Array]]:
    if not isinstance(patterns, Mapping) or not all(isinstance(name, str) for name in patterns):
        raise TypeError("the patterns must be a dict from names, which are strings, to series")
    return [(name, series(signal, f"pattern {name!r}").values) for name, signal in patterns.items()]


def _rollout(steps: int | None, washout: int | None, start: Start) -> dict[str, Any]:
    kind = "pattern" if isinstance(start, str) else "state" if np.ndim(start) else "random"  # type: ignore[arg-type]
    given = {"steps": steps, "washout": washout, "start": None if start is None else {kind: start}}
    return {name: value for name, value in given.items() if value is not None}


def _conditions(silenced: Sequence[int] | None, control: Control) -> dict[str, Any]:
    settings = {} if control == "loop" else control
    given = {
        "silenced": None if silenced is None else [count(node, "a silenced node") for node in silenced],
        "control": {"loop": dict(settings)} if isinstance(settings, Mapping) else settings,
    }
    return {name: value for name, value in given.items() if value is not None}


def _shaped(outputs: Array, states: Array | None = None) -> Any:
    outputs = outputs[:, 0] if outputs.shape[1] == 1 else outputs
    return outputs if states is None else (outputs, states)


@keywords
class _Memory(Saved):
    nodes: int | None = field(default=None, kw_only=False)
    washout: int | None = None
    recurrent_penalty: float | None = None
    readout_penalty: float | None = None
    tolerance: float | None = None
    verbose: bool | None = None

    def _loading(self, *others: str) -> dict[str, Any]:
        names = ("nodes", "aperture", "washout", "recurrent_penalty", "readout_penalty", "tolerance", *others)
        return {name: getattr(self, name) for name in names} | {"seed": seed_of(self.random_state)}

    @property
    def _calls(self) -> _native.Memory:
        return _native.Memory(self._model, self._threads)

    @property
    def recall_(self) -> dict[str, Recall]:
        """How well each loaded pattern comes back."""
        return {name: Recall(*rest) for name, *rest in self._calls.recall()}

    def morph(self, weights: Mapping[str, float]) -> Array:
        """The weighted sum of the named conceptors. Weights are not normalised, and may lie outside 0 to 1."""
        return self._calls.morph(list(weights.items()))

    def _filter(self, pattern: Pattern) -> str | Array:
        if isinstance(pattern, Cue):
            return self._filter(pattern.pattern)
        if isinstance(pattern, str):
            return pattern
        given = self.morph(pattern) if isinstance(pattern, Mapping) else floats(pattern, "pattern")
        return matrix(np.atleast_2d(given).T, "pattern")

    def generate(
        self,
        pattern: Pattern,
        steps: int,
        *,
        washout: int | None = None,
        start: Start = None,
        silenced: Sequence[int] | None = None,
        control: Control = None,
        return_states: bool = False,
    ) -> Any:
        """Runs freely under `pattern`: a name, a morph such as `{"slow": 0.3, "fast": 0.7}`, a `Cue` or a conceptor.

        The result has the shape (steps,) for one channel, and follows a `washout` of 200 steps by default. With
        `return_states` it is a pair of the outputs and the states. In a `PatternMemory`, the `silenced` nodes are lost.
        By default the filter is refitted to that, and to a morph that would collapse; `control="fixed"` keeps it as it
        is, and `"loop"` corrects it by the conceptor control loop.
        """
        rollout = (pattern._rollout if isinstance(pattern, Cue) else {}) | _rollout(steps, washout, start)
        return _shaped(*self._run(pattern, rollout | _conditions(silenced, control), return_states))

    def _run(self, pattern: Pattern, rollout: dict[str, Any], states: bool) -> tuple[Array, Array | None]:
        return self._calls.generate(self._filter(pattern), rollout, states)


@keywords
class PatternMemory(_Memory):
    """A reservoir that holds several patterns, and plays the one whose conceptor is in its loop.

    Parameters
    ----------
    nodes : int
        The size of the reservoir, which `fit` suits to the patterns' time scales, plateaus and jumps.
    reservoir : Reservoir
        One to use as it is, in place of that.
    aperture : float or dict
        One for all patterns, or one for each name. By default each gets the one that recalls it best.
    tolerance : float
        The largest recall error, 0.1 by default. A pattern above it raises `NotLearntError`.
    washout : int
        The leading steps of each pattern that are left out, 500 by default.
    recurrent_penalty, readout_penalty : float
        The ridge penalties on the recurrent weights and on the readout, 1e-4 and 1e-2 by default.
    rescale : bool
        Whether each channel's range is mapped onto [-1, 1] for the reservoir, as it is by default.
    recall_steps : int
        The free steps on which recall is measured, 1,000 by default.
    published : bool
        Whether the keywords that are `None` have Jaeger's values, also in `add` and `autoconceptor`.
    """

    reservoir: Reservoir | None = None
    aperture: float | Mapping[str, float] | None = None
    rescale: bool | None = None
    recall_steps: int | None = None
    published: bool = False

    def fit(self, patterns: Mapping[str, Data], y: None = None) -> Self:
        """Loads a dict of named series, which may differ in length. With a `reservoir`, the dict may be empty."""
        if self.nodes is not None and self.reservoir is not None:
            raise ValueError("give nodes or reservoir, not both")
        layer = None if self.reservoir is None else self.reservoir._layer()
        loading = self._loading("rescale", "recall_steps")
        with Progress(self.verbose):
            return self._adopt(_native.Memory.load(self.published, loading, layer, _named(patterns), self._threads))

    @property
    def conceptors_(self) -> dict[str, Conceptor]:
        """The stored conceptors by name."""
        return {name: Conceptor(conceptor) for name, conceptor in self._calls.conceptors()}

    @property
    def quota_(self) -> float:
        """The share of the state space that the patterns use."""
        return self._calls.quota()

    def _run(self, pattern: Pattern, rollout: dict[str, Any], states: bool) -> tuple[Array, Array | None]:
        if isinstance(pattern, Mapping):
            weights = floats(list(pattern.values()), "the weights").reshape(1, -1)
            return self._calls.generate_morph(list(pattern), weights, rollout, states)
        return super()._run(pattern, rollout, states)

    def generate_morph(
        self,
        weights: Mapping[str, Data],
        *,
        washout: int | None = None,
        start: Start = None,
        silenced: Sequence[int] | None = None,
        control: Control = None,
        return_states: bool = False,
    ) -> Any:
        """As `generate`, under a morph that changes: each name has an array with its weight at every step."""
        rows = matrix(matrix(list(weights.values()), "the weights").T, "the weights")
        rollout = _rollout(len(rows), washout, start) | _conditions(silenced, control)
        return _shaped(*self._calls.generate_morph(list(weights), rows, rollout, return_states))

    def stream(
        self, pattern: Pattern, chunk: int, *, washout: int | None = None, start: Start = None
    ) -> Iterator[Array]:
        """The run of `generate` under a fixed filter, without end, `chunk` steps at a time."""
        rollout = (pattern._rollout if isinstance(pattern, Cue) else {}) | _rollout(None, washout, start)
        generator, steps = self._calls.generator(self._filter(pattern), rollout), count(chunk, "chunk")
        while True:
            yield _shaped(generator.run(steps))

    def add(
        self,
        name: str,
        signal: Data,
        *,
        aperture: float | None = None,
        washout: int | None = None,
        tolerance: float | None = None,
    ) -> Added:
        """Loads one more pattern, without the others' data. If it does not fit, the memory stays as it was."""
        adding = {"aperture": aperture, "washout": washout, "tolerance": tolerance}
        self._fitted, added = self._calls.add(name, series(signal, "signal").values, self.published, adding)
        return Added(*added)

    def recognise(self, cue: Data) -> Cue:
        """The stored pattern that matches a few steps best."""
        return Cue(*self._calls.recognise(series(cue, "cue").values))

    def autoconceptor(self, cue: Data, **cueing: Any) -> Cue:
        """A new filter from two or three periods of a pattern. The keywords are the fields of Rust's `Cueing`."""
        return Cue(*self._calls.autoconceptor(series(cue, "cue").values, self.published, cueing))

    def attenuation(
        self, pattern: Pattern, steps: int | None = None, *, washout: int | None = None, start: Start = None
    ) -> float:
        """The share of the reservoir's energy that the conceptor removes."""
        return self._calls.attenuation(self._filter(pattern), _rollout(steps, washout, start))

    def optimal_aperture(
        self,
        name: str,
        apertures: Sequence[float],
        steps: int | None = None,
        *,
        washout: int | None = None,
        start: Start = None,
    ) -> ApertureSearch:
        """Chooses among rising `apertures` by the attenuation, which needs no signal to compare with."""
        grid = floats(apertures, "apertures").reshape(-1)
        best, curve, is_trough = self._calls.optimal_aperture(name, grid.tolist(), _rollout(steps, washout, start))
        return ApertureSearch(best, np.array(curve), is_trough, grid)

    def store(self, name: str, conceptor: Conceptor, aperture: float) -> Self:
        """Keeps a conceptor of this `aperture` under `name`, in place of any that was there."""
        self._fitted = self._calls.store(name, _unwrapped(conceptor), aperture)
        return self

    def store_conceptors(
        self,
        signals: Mapping[str, Data],
        *,
        aperture: float | Mapping[str, float] | None = None,
        washout: int | None = None,
    ) -> Self:
        """Keeps the conceptor of each signal's states, and changes no weights."""
        self._fitted = self._calls.store_conceptors(_named(signals), {"aperture": aperture, "washout": washout})
        return self

    def train_readout(
        self,
        examples: Mapping[str, tuple[Data, Data]],
        *,
        penalty: float | None = None,
        washout: int = 0,
        start: Data = None,
        return_states: bool = False,
    ) -> Any:
        """Refits the readout to `(inputs, targets)`, each run from the state `start` under the conceptor of its name.

        Returns the memory, or with `return_states` the filtered states after each washout, as (steps, nodes).
        """
        triples = [(name, series(X, "inputs").values, series(y, "targets").values) for name, (X, y) in examples.items()]
        training = {"washout": washout, "start": None if start is None else floats(start, "start").ravel().tolist()}
        self._fitted, states = self._calls.train_readout(triples, penalty, training, return_states)
        return self if states is None else states


@keywords
class FeatureMemory(_Memory):
    """A pattern memory whose conceptors are one weight for each of `features` random features, not a matrix.

    The other keywords are those of a `PatternMemory` and a `Reservoir`.
    """

    features: int | None = None
    aperture: float | None = None
    spectral_radius: float | None = None
    input_scale: float | None = None
    bias_scale: float | None = None

    def fit(self, patterns: Mapping[str, Data], y: None = None) -> Self:
        """Loads a dict of named series."""
        loading = self._loading("features", "spectral_radius", "input_scale", "bias_scale")
        with Progress(self.verbose):
            return self._adopt(_native.Memory.load_features(loading, _named(patterns), self._threads))

    def morph(self, weights: Mapping[str, float]) -> Array:
        """The weighted sum of the named conceptors, with one value for each feature."""
        return super().morph(weights).reshape(-1)
