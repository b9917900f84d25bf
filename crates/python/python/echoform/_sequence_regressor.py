"""Numbers for whole sequences."""

from dataclasses import field
from typing import Self

from . import _native, _symmetry, metrics
from ._cases import OfCases, cases
from ._data import Array, Data, seed_of, series, values_of
from ._estimator import keywords, require_target
from ._regressor import Regressing


@keywords
class SequenceRegressor(OfCases, Regressing):
    """Gives each sequence a number, or several, from the bank of a `Classifier`. It takes the same cases and keywords."""

    nodes: int | None = field(default=None, kw_only=False)
    symmetry: _symmetry.Symmetry | None = None
    channels_first: bool | None = None

    def fit(self, X: Data, y: Data) -> Self:
        """Trains on the cases `X`, with targets of shape (cases,) or (cases, outputs)."""
        require_target(self, y)
        every, targets = cases(X, self.channels_first), series(y, "y", ordered=False)
        if len(every) != len(targets.values):
            raise ValueError(f"X holds {len(every)} cases, but y holds targets for {len(targets.values)}")
        bank = {"nodes": self.nodes, "symmetry": _symmetry.setting(self.symmetry), "seed": seed_of(self.random_state)}
        model = _native.fit_bank(bank, values_of(every), targets.values, self._threads)
        self._adopt_pair(model, every[0], targets)._keep_width(X)
        return self

    def predict(self, X: Data) -> Array:
        """The targets of each case."""
        every = self._fitted_cases(X, self.channels_first)
        outputs = _native.regress_cases(self._model, values_of(every), self._threads)
        return outputs[:, 0] if self._flat else outputs

    def score(self, X: Data, y: Data) -> float:
        """R² of `predict(X)`, averaged over the outputs."""
        return metrics.r_squared(y, self.predict(X))
