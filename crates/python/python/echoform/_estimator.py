"""scikit-learn's conventions, without scikit-learn, and the model file that every estimator has."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np

from . import _native
from ._data import Array, Data, Path, Seed, Series, collection, is_collection, series, threads_of
from ._frames import same_step
from .errors import _not_fitted

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
def keywords(cls: type[T]) -> type[T]:
    """Makes the annotated attributes the constructor's keywords, which it only stores."""
    return dataclasses.dataclass(kw_only=True, eq=False, repr=False)(cls)


@keywords
class Estimator:
    random_state: Seed = None
    n_jobs: int | None = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's keywords. With `deep`, also those of nested estimators, as `outer__inner`."""
        params = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        for name, value in list(params.items()) if deep else []:
            if isinstance(value, Estimator):
                params |= {f"{name}__{inner}": setting for inner, setting in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Sets keywords of the constructor. They take effect at the next `fit`."""
        known = self.get_params(deep=False)
        for key, value in sorted(params.items(), key=lambda item: "__" in item[0]):
            name, _, inner = key.partition("__")
            if name not in known:
                raise ValueError(f"{type(self).__name__} has no keyword {name!r}; it has {', '.join(known)}")
            if inner:
                getattr(self, name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        values = ((field.name, getattr(self, field.name), field.default) for field in dataclasses.fields(self))
        shown = (f"{name}={_brief(value)}" for name, value, default in sorted(values) if value is not default)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False), input_tags=InputTags(allow_nan=True))

    def _require_fit(self) -> None:
        if "_fitted" not in vars(self):
            raise _not_fitted(f"this {type(self).__name__} is not fitted yet; call fit first")

    @property
    def _model(self) -> _native.Model:
        self._require_fit()
        return self._fitted

    @property
    def _threads(self) -> int:
        return threads_of(self.n_jobs)

    def _adopt(self, model: _native.Model, inputs: Sequence[str] = (), outputs: Sequence[str] = ()) -> Self:
        """Replaces all that an earlier fit left by `model`, whose channels have these names."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        self._fitted, self._facts = model, model.facts() or {}
        self._names: dict[str, Any] = {"inputs": list(inputs), "outputs": list(outputs)}
        self._flat = self._facts.get("outputs") == 1
        if "inputs" in self._facts:
            self.n_features_in_: int = self._facts["inputs"]
        if inputs:
            self.feature_names_in_ = np.array(inputs, dtype=object)
        return self

    def _adopt_pair(self, model: _native.Model, inputs: Series, targets: Series) -> Self:
        self._adopt(model, inputs.names, targets.names)._flat = targets.flat
        self._names["step"] = inputs.frame and inputs.frame.step()
        return self

    def _outputs(self, inputs: Series, values: Array) -> Data:
        """A result with a row for each step of `inputs`."""
        return inputs.alongside(values, self._names["outputs"], self._flat)

    def _checked(self, one: Series, what: str) -> Series:
        given, needed = one.values.shape[1], self._facts["inputs"]
        if given != needed:
            raise ValueError(
                f"{what} has {given} features, but {type(self).__name__} is expecting {needed} features as input. "
                f"Reshape your data to (steps, {needed}): a series has one column for each channel"
            )
        fitted, step = self._names.get("step"), one.frame and one.frame.step()
        if fitted and step and not same_step(fitted, step):
            raise ValueError(
                f"the rows of {what} are {step} apart, but the model was fitted at {fitted}; resample them"
            )
        return one

    def _series(self, data: Data, what: str = "X") -> Series:
        """A series with the fitted model's channels."""
        self._require_fit()
        return self._checked(series(data, what, self._names["inputs"]), what)

    def _collection(self, data: Data, what: str = "X", channels_first: bool | None = None) -> list[Series]:
        self._require_fit()
        every = collection(data, what, self._names["inputs"], channels_first)
        return [self._checked(one, f"{what}[{index}]") for index, one in enumerate(every)]


@dataclasses.dataclass(frozen=True)
class Header:
    """An exported model. Its sizes are upper bounds for a Cortex-M4."""

    name: str
    flash: int
    """Bytes of constant tables and of code."""
    ram: int
    """Bytes of one state, and of the stack during a step."""
    operations: int
    """Floating-point operations per step."""


class Saved(Estimator):
    """An estimator whose model has a file."""

    def save(self, path: Path) -> None:
        """Writes the model file, which `echoform.load`, Rust and the `echoform` command all read."""
        self._model.save(path, self._names)

    def export(self, path: Path, name: str | None = None) -> Header:
        """Writes the model as one C header, whose identifiers start with `name`, or else with the file's name.

        Regressors, forecasters, classifiers and stream classifiers can be exported. Any other model is refused.
        """
        name, footprint = self._model.export(path, self._names, name)
        return Header(name, **footprint)


def _brief(value: object) -> str:
    shape = getattr(value, "shape", ())
    return f"<{type(value).__name__} of shape {shape}>" if shape else repr(value)


def training(data: Data, what: str, channels_first: bool | None = None, *, may_be_empty: bool = False) -> list[Series]:
    """One series or several, to fit on."""
    every = collection(data, what, (), channels_first) if is_collection(data) else [series(data, what)]
    shape = every[0].values.shape
    if 0 in shape[: 1 if may_be_empty else 2]:
        lacking = "feature(s)" if shape[0] else "sample(s)"
        raise ValueError(f"{what} has 0 {lacking} (shape={shape}) while a minimum of 1 is required.")
    return every


def require_target(estimator: Estimator, y: Data) -> None:
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")


def like_collection(given: Data, results: list[Any]) -> Data:
    """An array for an array of cases, and a list for a list."""
    return np.stack(results) if isinstance(given, np.ndarray) else results
