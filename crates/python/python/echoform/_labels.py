"""Labels of any type, and what scikit-learn expects of a classifier."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from . import _native
from ._data import Data, Series, collection, is_collection, series
from ._estimator import Saved, require_target, training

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
        warnings.warn("A column-vector y was passed when a 1d array was expected", category, stacklevel=4)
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


class Classifying(Saved):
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
        self._length: int | None = None
        return self

    def _adopt_classes(self, model: _native.Model, inputs: Sequence[str], classes: Labels, X: Data = None) -> Self:
        self._adopt(model, inputs, [str(label) for label in classes]).classes_ = classes
        if X is not None and not is_collection(X):
            self.n_features_in_ = self._length = series(X, "X", ordered=False).values.shape[1]
        return self

    def _fitted_cases(self, X: Data, channels_first: bool) -> list[Series]:
        """The cases to label. One 2-D array after another of a different width is most often a mistake."""
        if is_collection(X):
            return self._collection(X, "X", channels_first)
        self._require_fit()
        every = cases(X, channels_first)
        if self._length not in (None, steps := len(every[0].values)):
            raise ValueError(
                f"X has {steps} features, but {type(self).__name__} is expecting {self._length} features as input. "
                "An array of shape (cases, steps) must be as wide as in the fit; a list of series may have any lengths"
            )
        return [self._checked(one, "each row of X") for one in every]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", sys.modules["sklearn.utils"].ClassifierTags()
        tags.target_tags.required = tags.input_tags.three_d_array = True
        return tags


def table(X: Data, names: Sequence[str] = ()) -> Series:
    """An array with a row for each case."""
    rows = series(X, "X", names, ordered=False)
    if rows.flat:
        raise ValueError("X has one axis, but must hold several cases. Reshape your data, or put one case in a list")
    training(rows.values, "X")
    return rows


def cases(X: Data, channels_first: bool) -> list[Series]:
    """A collection, where an array of shape (cases, steps) is one too."""
    return collection(X if is_collection(X) else table(X).values, "X", (), channels_first)
