"""scikit-learn's own checks, pipelines and searches."""

from typing import Any

import pytest
from echoform import (
    Classifier,
    ConceptorClassifier,
    Forecaster,
    OnlineRegressor,
    Regressor,
    Reservoir,
    SequenceRegressor,
)
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

# These take the rows for independent samples. In a series they are steps, and a 1-D array is one channel of them.
INDEPENDENT_ROWS = {"check_methods_sample_order_invariance", "check_methods_subset_invariance", "check_fit1d"}


@pytest.mark.parametrize(
    ("estimator", "failing"),
    [
        (Regressor(20), INDEPENDENT_ROWS),
        (OnlineRegressor(20), INDEPENDENT_ROWS),
        (Reservoir(20), INDEPENDENT_ROWS),
        # A forecaster that chooses refuses independent rows, in which there is nothing to learn.
        (Forecaster(20, choose=False), {"check_fit1d"}),
        (Classifier(), set()),
        (SequenceRegressor(), set()),
        (ConceptorClassifier(vectors=True), set()),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_only_the_checks_for_independent_rows_fail(estimator: Any, failing: set[str]) -> None:
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert len(results) > 30
    assert {name: error for name, error in failed.items() if name not in failing} == {}


def test_a_reservoir_is_a_step_of_a_pipeline(plant: Any) -> None:
    pipeline = make_pipeline(StandardScaler(), Reservoir(60), Ridge(1e-8)).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"reservoir__spectral_radius": [1.3, 0.2]}, cv=TimeSeriesSplit(2)).fit(*plant)
    assert search.best_params_ == {"reservoir__spectral_radius": 0.2} and search.best_score_ > 0.9
    assert search.best_estimator_[:-1].transform(plant[0]).columns[-1] == "node59"


def test_a_search_reaches_into_the_layers(plant: Any) -> None:
    grid = {"layers__spectral_radius": [1.3, 0.2]}
    search = GridSearchCV(Regressor(layers=Reservoir(60)), grid, cv=TimeSeriesSplit(2)).fit(*plant)
    assert search.best_params_ == {"layers__spectral_radius": 0.2}


def test_cases_of_unequal_length_cross_validate(cases: Any) -> None:
    assert cross_val_score(Classifier(), *cases, cv=3).mean() > 0.9
