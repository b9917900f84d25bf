"""Classifying by conceptors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from . import _native
from ._cases import cases, table
from ._data import Array, Data, seed_of, values_of
from ._estimator import keywords
from ._labels import Classifying, Labels, as_labels


@dataclass(frozen=True)
class Evidence:
    """Each case's evidence for each class, from 0 to 1: that it is like the class, unlike the others, and both."""

    positive: Array
    negative: Array
    combined: Array


@keywords
class ConceptorClassifier(Classifying):
    """Gives each class a conceptor. It takes a new class without the old data, and notices cases like no class.

    Parameters
    ----------
    vectors : bool
        Whether `X` is a table of shape (cases, features), which needs no reservoir. Otherwise it holds sequences, as
        for a `Classifier`.
    aperture : float, "cross_validated" or "norm_gradient"
    rule : "positive", "negative" or "combined"
        Which evidence decides. By default it is cross-validated.
    refined, standardise, whiten : bool
        Whether a case joins each class's correlation before it is judged, whether features are standardised, and
        whether they are whitened within their classes. All are on by default, but sequences are not standardised.
    published : bool
        Whether the keywords that are `None` have Jaeger's values.
    """

    vectors: bool = False
    aperture: float | str | None = None
    rule: str | None = None
    refined: bool | None = None
    standardise: bool | None = None
    whiten: bool | None = None
    published: bool = False
    channels_first: bool | None = None

    def fit(self, X: Data, y: Data) -> Self:
        """Trains on the cases `X` with the labels `y`. One class alone gives a novelty detector."""
        every = [table(X)] if self.vectors else cases(X, self.channels_first)
        samples = every[0].values if self.vectors else values_of(every)
        classes, labels = self._encoded(y, len(samples))
        settings = {name: getattr(self, name) for name in ("rule", "refined", "standardise", "whiten")}
        settings["aperture"] = self.aperture if isinstance(self.aperture, str | None) else {"fixed": self.aperture}
        model = _native.fit_evidence(
            self.published, settings, seed_of(self.random_state), samples, labels, self._threads
        )
        return self._adopt_classes(model, every[0].names, classes, None if self.vectors else X)

    def _samples(self, X: Data) -> Array | list[Array]:
        if self._model.kind == "vector_classifier":
            return self._checked(table(X, self._names["inputs"]), "X").values
        return values_of(self._fitted_cases(X, self.channels_first))

    def _judged(self, X: Data) -> tuple[list[int], list[Array], list[float]]:
        return _native.evidence(self._model, self._samples(X), self._threads)

    def predict(self, X: Data) -> Labels:
        """The label of each case."""
        decisions = self._judged(X)[0]
        return self.classes_[decisions]

    def evidence(self, X: Data) -> Evidence:
        """The evidence, in arrays of shape (cases, classes)."""
        return Evidence(*self._judged(X)[1])

    def novelty(self, X: Data) -> Array:
        """How unlike every class each case is. One in 20 held-out training cases is above 1."""
        return np.array(self._judged(X)[2])

    def add_class(self, X: Data, label: Any) -> Self:
        """Learns one more class from its cases alone. It comes last in `classes_`."""
        samples, known = self._samples(X), self.classes_.tolist()
        if label in known:
            raise ValueError(f"the class {label!r} is there already")
        self._fitted = _native.add_class(self._model, samples, self._threads)
        self.classes_ = as_labels([*known, label])
        self._names = self._names | {"outputs": [str(label) for label in self.classes_]}
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags
