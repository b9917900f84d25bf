"""What the echo state estimators share: their keywords, their recipe and their search."""

import os
from dataclasses import asdict, dataclass, field, fields
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native, _symmetry
from ._data import Array, floats, seed_of
from ._estimator import Saved, keywords
from ._layers import Choice, Delays, Layers, stages
from ._progress import Progress
from ._search import Search, dimensions

if TYPE_CHECKING:
    from concurrent.futures import Executor

DEFAULT_NODES = 300
# These keywords steer Python's side of a fit. All others are settings of the recipe.
_NO_SETTINGS = {
    "nodes",
    "layers",
    "hybrid",
    "random_state",
    "n_jobs",
    "verbose",
    "channels_first",
    "forgetting",
    "rate",
}

KEYWORDS = """
    A keyword that is `None` is chosen by the fit, or has the default of Rust's `EsnSpec`.

    Parameters
    ----------
    nodes : int
        The size of the one random reservoir. 0 leaves it out, which with `delays` is a next-generation model.
    layers : Reservoir, Legendre, Delays or a list of them
        Stages in place of `nodes`, of which each reads the one before it. A nested list holds blocks side by side.
    spectral_radius, leak, input_scale, bias_scale, topology, activation
        Set in every random reservoir; see `Reservoir`.
    squared_fraction : float
        The share of the nodes that the readout sees squared.
    delays : Delays or int
        What the readout sees of the input itself, or the number of its taps. 0 hides the input.
    channel_scales : list of float
        A factor on each input channel's weights.
    scale : "standard", "uncentred", "range", "centred_range" or "raw"
        How the data is scaled. The scaling is learnt in the fit, and is part of the model.
    penalty : float
        The ridge penalty, on the sum of squared errors.
    precision : "f32" or "f64"
        The arithmetic that the model is trained for and runs in. Arrays are `float64` either way.
    max_bytes : int
        The most flash and RAM together that the model may take once it is exported. It gets as many nodes as fit.
    random_state : int or NumPy generator
        The seed, 0 by default. It gives the same bits on any number of threads, and the same as in Rust.
    n_jobs : int
        The number of threads. `None` and -1 use all cores.
"""

OFFLINE_KEYWORDS = """\
    solver : "auto", "qr" or "cholesky"
    noise : float
        The standard deviation of noise on the scaled input in training, which steadies a closed loop.
    symmetry : Symmetry
        A group with which the model commutes exactly.
    choose : bool
        `False` leaves all unset keywords but `penalty` at their fixed defaults, which makes the fit quicker.
    verbose : bool
        Whether a fit shows its progress. `None` shows it in a terminal or a notebook, after a second.
    channels_first : bool
        Whether the series of a collection have the shape (channels, steps), as in aeon. Cases with more channels than
        steps are refused until it is set either way.
"""


@keywords
class EchoState(Saved):
    nodes: int | None = field(default=None, kw_only=False)
    layers: Layers | None = None
    spectral_radius: float | None = None
    leak: float | None = None
    input_scale: float | None = None
    bias_scale: float | None = None
    topology: Choice | None = None
    activation: str | None = None
    squared_fraction: float | None = None
    delays: Delays | int | None = None
    channel_scales: Any = None
    scale: str | None = None
    penalty: float | None = None
    precision: str | None = None
    max_bytes: int | None = None

    def _settings(self) -> dict[str, Any]:
        """The keywords that are set, for the native module."""
        given = ((each.name, getattr(self, each.name)) for each in fields(self) if each.name not in _NO_SETTINGS)
        settings = {name: value for name, value in given if value is not None}
        if self.delays is not None:
            settings["delays"] = asdict(self.delays if isinstance(self.delays, Delays) else Delays(self.delays))
        if "symmetry" in settings:
            settings["symmetry"] = _symmetry.setting(settings["symmetry"])
        return settings

    def _recipe(self) -> _native.Recipe:
        if self.nodes is not None and self.layers is not None:
            raise ValueError("give nodes or layers, not both")
        nodes = DEFAULT_NODES if self.nodes is None else self.nodes
        layers = None if self.layers is None else stages(self.layers)
        return _native.Recipe(nodes, layers, self._settings() | {"seed": seed_of(self.random_state)})

    @property
    def recipe_(self) -> dict[str, Any]:
        """Every setting of the fitted model, with those that the fit chose, as in its file."""
        recipe: dict[str, Any] = self._model.recipe()
        return recipe

    @property
    def coef_(self) -> Array:
        """The readout's weights, of shape (outputs, features)."""
        return self._model.readout()[0]

    @property
    def intercept_(self) -> Array:
        """The readout's constant for each output."""
        return np.array(self._model.readout()[1])


@keywords
class Offline(EchoState):
    """A model that is fitted on all its data at once, and so can be tuned."""

    solver: str | None = None
    noise: float | None = None
    symmetry: _symmetry.Symmetry | None = None
    choose: bool | None = None
    verbose: bool | None = None
    channels_first: bool | None = None

    def _laid_out(self, results: list[Any]) -> list[Any]:
        """The results for a collection, in its own order of axes."""
        return [one.T if self.channels_first and isinstance(one, np.ndarray) else one for one in results]

    def _search(self, data: Any, executor: "Executor | None", **settings: Any) -> tuple[_native.Model, Search]:
        """`data` is a tuple of inputs, series and labels, or a list of series with their inputs and parameters."""
        for name, convert in ("space", dimensions), ("checkpoint", os.fspath):
            settings[name] = None if settings[name] is None else convert(settings[name])
        recipe, failures = self._recipe(), list[ValueError]()

        def evaluate(candidates: list[bytes]) -> list[bytes | None]:
            assert executor is not None
            replies = list(executor.map(partial(_judge, recipe.pack(), settings, data, self._threads), candidates))
            failures.extend(reply for reply in replies if isinstance(reply, ValueError))
            return [None if isinstance(reply, ValueError) else reply for reply in replies]

        with Progress(self.verbose) as progress:
            try:
                remote = None if executor is None else evaluate
                if isinstance(data, list):
                    model, found = _native.tune_driven(recipe, settings, data, progress, self._threads)
                else:
                    model, found = _native.tune(recipe, settings, data, progress, remote, self._threads)
            except ValueError as error:
                raise failures[0] if failures and not progress.history else error from None
        return model, Search(history=progress.history or [(found["evaluations"], found["loss"])], **found)


def _judge(recipe: bytes, settings: dict[str, Any], data: Any, threads: int, candidate: bytes) -> bytes | ValueError:
    """Runs on a worker. A candidate that fails steers the search away, and does not end it."""
    # Dask delivers arrays as views of its messages, which need not be aligned.
    inputs, targets = (None if arrays is None else [floats(array, "X") for array in arrays] for arrays in data[:2])
    try:
        return _native.judge(recipe, settings, (inputs, targets, data[2]), threads, candidate)
    except ValueError as error:
        return error


@dataclass(frozen=True)
class FitReport:
    """What a fit chose, and its scaled error on held-out steps beside those of two baselines. It prints as text."""

    chosen: str
    candidates: int
    held_out: int
    loss: float
    linear_loss: float
    """That of ridge regression on lags."""
    naive_loss: float
    long_run: str | None
    """Whether a forecaster's long free run is "sustained", "settles" or "strays"."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def report_of(model: _native.Model) -> FitReport | None:
    if (report := model.report()) is None:
        return None
    values: dict[str, Any] = report[0] | {"_text": report[1]}
    return FitReport(*(values[each.name] for each in fields(FitReport)))
