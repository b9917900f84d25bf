"""A forecaster as a dynamical system, and what is known of that system beside its series."""

from typing import TypeAlias

from . import _lattice, _native
from ._data import Array, Data, Series, count, floats, series
from ._dynamics import BifurcationDiagram, Comparison, Spectrum, comparison_of, diagram_of, spectrum_of
from ._echo_state import Offline
from ._estimator import training
from ._layers import Function

Driven: TypeAlias = tuple[Array, Array | None, list[float]]
"""A series, with its inputs and its parameters."""


def driven_training(
    every: list[Series], inputs: Data, parameters: Data, channels_first: bool | None
) -> tuple[list[Driven], list[str]]:
    """Nothing if nothing is known; and the inputs' names."""
    if inputs is None and parameters is None:
        return [], []
    known = [None] * len(every) if inputs is None else training(inputs, "inputs", channels_first)
    values = floats([[]] * len(every) if parameters is None else parameters, "parameters")
    if len(known) != len(every):
        raise ValueError(f"inputs holds {len(known)} series, but X holds {len(every)}")
    if values.ndim not in (1, 2) or len(values) != len(every):
        raise ValueError(
            f"parameters has the shape {values.shape}, but needs a row for each of the {len(every)} series"
        )
    rows = zip(every, known, values, strict=True)
    driven = [(one.values, its.values if its else None, row.reshape(-1).tolist()) for one, its, row in rows]
    return driven, known[0].names if known[0] else []


def _optional(value: int | None, what: str) -> int | None:
    return None if value is None else count(value, what)


class Dynamical(Offline):
    """Each method runs on from the end of a history, under the `inputs` and `parameters` that `forecast` takes."""

    _function: Function | None = None

    @property
    def _is_driven(self) -> bool:
        return self._model.kind == "driven_forecaster"

    @property
    def _is_field(self) -> bool:
        return self._model.kind == "lattice_forecaster"

    def _running(self, history: Data, inputs: Data, parameters: Data) -> tuple[_native.Model, Driven]:
        """The model, which for a field has the size of the history; and what it starts from."""
        if self._is_field and inputs is None and parameters is None:
            model, past = _lattice.history_for(self._model, history, self._names["inputs"])
            return model, (past.flat.values, None, [])
        return self._model, self._driven(history, inputs, parameters)[1]

    def _driven(self, history: Data, inputs: Data = None, parameters: Data = None) -> tuple[Series, Driven]:
        if not self._is_driven and (inputs is not None or parameters is not None):
            raise ValueError("this model was fitted with no inputs or parameters, and cannot use them")
        names, channels = self._names["inputs"], self._facts["inputs"]
        past = self._checked(series(history, "history", names[:channels]), "history")
        self._model.check_scale(past.values)
        input_names = names[channels:][: self._facts.get("known_inputs", 0)]
        known = None if inputs is None else series(inputs, "inputs", input_names).values
        values = [] if parameters is None else floats(parameters, "parameters").reshape(-1).tolist()
        return past, (past.values, known, values)

    def jacobian(self, history: Data, *, inputs: Data = None, parameters: Data = None) -> Array:
        """The derivative of the closed loop's step at the last value of `history`.

        Its coordinates are the channels, and then the nodes and delays of `Run.state`. For a model with no memory, the
        block `[:channels, :channels]` is the system's own Jacobian. A field's are its frames, flat and the newest first.
        """
        return _native.jacobian(*self._running(history, inputs, parameters))

    def lyapunov_spectrum(
        self,
        history: Data,
        count: int | None = None,
        *,
        dt: float = 1.0,
        steps: int | None = None,
        inputs: Data = None,
        parameters: Data = None,
    ) -> Spectrum:
        """The Lyapunov exponents of a free run that continues `history`, per step or per unit of time.

        If the model has memory, its negative exponents may be that memory's. They are left out with a `SpectrumWarning`,
        and are in the result's `doubtful`. Its `kaplan_yorke` is the attractor's dimension.

        Parameters
        ----------
        count : int
            How many to measure, at most. By default all of up to 16, or else enough for the dimension.
        dt : float
            The time between steps.
        steps : int
            The length of the run: by default 100,000, and down to 10,000 for large models.
        """
        settings = _optional(count, "count"), _optional(steps, "steps"), dt
        model, driven = self._running(history, inputs, parameters)
        return spectrum_of(*_native.lyapunov_spectrum(model, driven, settings, self._threads))

    def long_run_statistics(
        self, data: Data, steps: int | None = None, *, inputs: Data = None, parameters: Data = None
    ) -> Comparison:
        """The statistics of `data` beside those of a run that continues it, by default for 50,000 steps."""
        model, driven = self._running(data, inputs, parameters)
        return comparison_of(*_native.long_run_statistics(model, driven, _optional(steps, "steps")))

    def bifurcation_diagram(
        self,
        history: Data,
        values: Data = None,
        *,
        channel: int | str = 0,
        section: str | None = None,
        steps: int | None = None,
        parameter: int = 0,
        others: Data = None,
    ) -> BifurcationDiagram:
        """The attractor at each of the `values` of a parameter, and the crisis at which it is lost.

        Parameters
        ----------
        history : series
            Any series on the attractor, such as one of those in training.
        values : array
            By default 101, over the training range and twice its width on either side.
        channel : int or str
            The one that is shown.
        section : "maxima", "minima" or "values"
            What is shown of it. By default the maxima of a flow, and the values of a map.
        steps : int
            The length of each of the eight runs at a value, 10,000 by default. A longer transient passes for an attractor.
        parameter, others
            Which of several parameters is swept, and a value for each, by default the middle of its training range.
        """
        if not self._is_driven:
            raise ValueError("a bifurcation diagram needs a model with parameters; use fit(series, parameters=values)")
        names = self._names["outputs"]
        if isinstance(channel, str) and channel not in names:
            raise ValueError(f"there is no channel {channel!r} among {names}")
        sweep = {
            "values": None if values is None else floats(values, "values").reshape(-1),
            "others": None if others is None else floats(others, "others").reshape(-1),
            "channel": names.index(channel) if isinstance(channel, str) else channel,
            "parameter": parameter,
            "section": section,
            "steps": steps,
        }
        return diagram_of(
            *_native.bifurcation_diagram(self._model, self._driven(history)[0].values, sweep, self._threads)
        )
