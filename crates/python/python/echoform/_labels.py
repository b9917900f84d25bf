"""Labels of any type, and what scikit-learn expects of a classifier."""

import sys
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from . import _native
from ._cases import OfCases
from ._data import Data
from ._estimator import require_target
from .errors import _warn

Labels: TypeAlias = np.ndarray[Any, np.dtype[Any]]


def as_labels(y: Data) -> Labels:
    """One label for each case. NumPy would turn a mix of types into strings, and tuples into rows."""
    if isinstance(y, list | tuple) and not all(isinstance(label, list | np.ndarray) for label in y):
        kinds = {isinstance(label, str) for label in y}
        if len(kinds) > 1 or not all(map(np.isscalar, y)):
            return np.fromiter(y, dtype=object)
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        category = getattr(sys.modules.get("sklearn.exceptions"), "DataConversionWarning", UserWarning)
        _warn("A column-vector y was passed when a 1d array was expected", category)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y must hold one label for each case, but its shape is {labels.shape}")
    return labels


def encode(labels: Labels) -> tuple[Labels, list[int]]:
    """The classes, sorted if they can be, and each label's position among them."""
    values = labels.tolist() if labels.dtype.kind in "fO" else []
    if any(value is None or (isinstance(value, float) and not value.is_integer()) for value in values):
        raise ValueError("Unknown label type: y holds missing or continuous values, which are no classes")
    try:
        classes, codes = np.unique(labels, return_inverse=True)
        return classes, codes.tolist()
    except TypeError:
        positions = {label: at for at, label in enumerate(dict.fromkeys(values))}
        return np.fromiter(positions, dtype=object), [positions[label] for label in values]


class Classifying(OfCases):
    classes_: Labels

    def predict(self, X: Data) -> Labels:
        raise NotImplementedError

    def score(self, X: Data, y: Data) -> float:
        """The share of the cases that get their true label."""
        predicted, truth = self.predict(X), as_labels(y)
        if len(predicted) != len(truth):
            raise ValueError(f"X holds {len(predicted)} cases, but y holds {len(truth)} labels")
        return float(np.mean(predicted == truth))

    def _encoded(self, y: Data, cases: int) -> tuple[Labels, list[int]]:
        require_target(self, y)
        classes, codes = encode(as_labels(y))
        if len(codes) != cases:
            raise ValueError(f"X holds {cases} cases, but y holds {len(codes)} labels")
        return classes, codes

    def _adopt(self, model: _native.Model, inputs: Sequence[str] = (), outputs: Sequence[str] = ()) -> Self:
        """A file names its classes, or numbers them."""
        super()._adopt(model, inputs, outputs)
        numbered = all(name.lstrip("-").isdecimal() and str(int(name)) == name for name in outputs)
        labels = [int(name) for name in outputs] if numbered else outputs
        self.classes_ = np.array(labels) if labels else np.arange(self._facts.get("outputs", 2))
        return self

    def _adopt_classes(self, model: _native.Model, inputs: Sequence[str], classes: Labels, X: Data = None) -> Self:
        self._adopt(model, inputs, [str(label) for label in classes]).classes_ = classes
        self._keep_width(X)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", sys.modules["sklearn.utils"].ClassifierTags()
        tags.target_tags.required = tags.input_tags.three_d_array = True
        return tags
