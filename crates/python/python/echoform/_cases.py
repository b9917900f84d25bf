"""Collections in which each series is one case."""

from collections.abc import Sequence

from ._data import Data, Series, collection, is_collection, series
from ._estimator import Saved, training


class OfCases(Saved):
    """An estimator with one result for each case."""

    _length: int | None = None

    def _keep_width(self, X: Data) -> None:
        """To scikit-learn, the steps of an array of shape (cases, steps) are its features."""
        self._length = None if X is None or is_collection(X) else table(X).values.shape[1]
        if self._length:
            self.n_features_in_ = self._length

    def _fitted_cases(self, X: Data, channels_first: bool | None) -> list[Series]:
        """The cases to predict. One 2-D array after another of a different width is most often a mistake."""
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


def table(X: Data, names: Sequence[str] = ()) -> Series:
    """An array with a row for each case."""
    rows = series(X, "X", names, ordered=False)
    if rows.flat:
        raise ValueError("X has one axis, but must hold several cases. Reshape your data, or put one case in a list")
    training(rows.values, "X")
    return rows


def cases(X: Data, channels_first: bool | None) -> list[Series]:
    """A collection, where an array of shape (cases, steps) is one too."""
    every = collection(X if is_collection(X) else table(X).values, "X", (), channels_first)
    steps, channels = max(len(one.values) for one in every), every[0].values.shape[1]
    if channels_first is None and 0 < steps < channels and every[0].frame is None:
        raise ValueError(
            f"the cases of X have {channels} channels and only {steps} steps; pass channels_first=True if they have "
            "aeon's shape (channels, steps), or channels_first=False if that is right"
        )
    return every
