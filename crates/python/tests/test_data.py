"""Arrays of any layout, frames, and input that must be refused."""

import contextlib
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from echoform import (
    Classifier,
    Conceptor,
    ConceptorClassifier,
    Forecaster,
    OnlineRegressor,
    Optimizer,
    PatternMemory,
    Regressor,
    Reservoir,
    SeriesForecaster,
    Symmetry,
    datasets,
    find_outliers,
    metrics,
)
from echoform.errors import NotFittedError
from numpy.testing import assert_array_equal

LAYOUTS: list[Callable[[Any], Any]] = [
    np.ndarray.tolist,
    np.asfortranarray,
    np.ma.masked_invalid,
    lambda X: X.astype(np.int8),
    lambda X: X.astype(">f4"),
    lambda X: X.astype(object),
    lambda X: X[::-1].copy()[::-1],
    lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    lambda X: np.frombuffer(b"0" + X.tobytes(), offset=1).reshape(X.shape),
    pd.DataFrame,
    lambda X: pd.DataFrame(X).astype("Int64"),
    pl.DataFrame,
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_same_bits(regressor: Regressor, layout: Callable[[Any], Any]) -> None:
    X = np.random.default_rng(0).integers(-1, 2, (50, 2)).astype(float)
    assert_array_equal(np.asarray(regressor.predict(layout(X))), regressor.predict(X))


def test_c_ordered_floats_are_not_copied(forecaster: Forecaster, waves: Any) -> None:
    history = np.tile(waves, (100, 1))
    tracemalloc.start()
    forecaster.forecast(history, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < history.nbytes / 20


def test_a_masked_value_is_missing(regressor: Regressor, plant: Any) -> None:
    masked = np.ma.masked_greater(plant[0], 0.99)
    assert_array_equal(regressor.predict(masked), regressor.predict(masked.filled(np.nan)))


CALENDARS = [
    pd.date_range("2020-01-01", periods=303, freq=step, tz=zone, name="when")
    for step, zone in [
        ("D", None),
        ("B", None),
        ("MS", None),
        ("ME", None),
        ("QE", None),
        ("15min", None),
        ("D", "Europe/Berlin"),
    ]
] + [pd.date_range("2000-01-15", periods=303, freq=pd.DateOffset(months=1), name="when")]


@pytest.mark.parametrize("dates", CALENDARS, ids=lambda dates: dates.freqstr)
def test_a_forecast_has_the_names_and_the_next_dates(forecaster: Forecaster, waves: Any, dates: Any) -> None:
    indexed = pd.DataFrame(waves[:300], pd.DatetimeIndex(list(dates[:300]), name="when"), columns=["a", "b"])
    expected = pd.DataFrame(np.asarray(forecaster.forecast(waves[:300], 3)), dates[300:], columns=["a", "b"])
    pd.testing.assert_frame_equal(forecaster.forecast(indexed, 3), expected, check_freq=False)
    pd.testing.assert_frame_equal(forecaster.forecast(indexed.reset_index(), 3), expected.reset_index())
    polar = pl.DataFrame({"when": dates[:300].to_pydatetime().tolist(), "a": waves[:300, 0], "b": waves[:300, 1]})
    future = forecaster.forecast(polar, 3)
    assert future["when"].to_list() == dates[300:].to_pydatetime().tolist()
    assert_array_equal(future["b"], expected["b"])


def test_other_indices_go_on(forecaster: Forecaster, waves: Any) -> None:
    for index in pd.period_range("2000", periods=302, freq="M"), pd.Index(np.arange(302) * 5 + 7):
        assert forecaster.forecast(pd.DataFrame(waves[:300], index[:300]), 2).index.equals(index[300:])


def test_dates_that_skip_or_fall_are_refused(forecaster: Forecaster, waves: Any) -> None:
    frame = pd.DataFrame(waves, pd.date_range("2020", periods=len(waves)))
    with pytest.raises(ValueError, match="must rise"):
        Forecaster().fit(frame[::-1])
    with pytest.raises(ValueError, match="not evenly spaced"):
        forecaster.forecast(frame.drop(frame.index[-9]), 3)


def test_a_history_at_another_time_step_is_refused(waves: Any) -> None:
    hourly, monthly = (
        pd.DataFrame(waves, pd.date_range("1990", periods=len(waves), freq=step)) for step in ("h", "MS")
    )
    model = Forecaster(20, choose=False).fit(monthly)
    assert len(model.forecast(monthly[:-7], 2)) == 2
    with pytest.raises(ValueError, match="3600 s apart, but the model was fitted at 1 month"):
        model.forecast(hourly, 2)


@pytest.mark.parametrize("library", [pd, pl])
def test_columns_are_matched_by_name(plant: Any, library: Any) -> None:
    frame = library.DataFrame({"u": plant[0][:, 0], "v": plant[0][:, 1], "power": plant[1]})
    model = Regressor(20, choose=False).fit(frame[["u", "v"]], frame["power"])
    predicted = model.predict(frame[["power", "v", "u"]])
    assert isinstance(predicted, library.Series) and predicted.name == "power"
    assert_array_equal(predicted, model.predict(plant[0]))
    with pytest.raises(ValueError, match=r"lacks the columns \['v'\]"):
        model.predict(frame[["u", "power"]])


WAVE = np.sin(np.arange(300) / 3)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: Forecaster().forecast(WAVE, 3), NotFittedError, "call fit"),
        (lambda: Forecaster(leak=2).fit(WAVE), ValueError, "leak is 2"),
        (lambda: Forecaster(leak=np.nan).fit(WAVE), ValueError, "leak must not be NaN"),
        (lambda: Forecaster(-3).fit(WAVE), ValueError, "nodes=-3"),
        (lambda: Forecaster(topology="star").fit(WAVE), ValueError, "topology=.*ring"),
        (lambda: Forecaster().fit(WAVE[None]), ValueError, r"\(steps, channels\)"),
        (lambda: Forecaster().fit(np.append(WAVE, np.inf)), ValueError, "step 300, channel 0"),
        (lambda: Forecaster().fit(pd.DataFrame({"a": WAVE, "city": "Ur"})), TypeError, "city"),
        (lambda: Forecaster(9, choose=False).fit(WAVE).forecast(WAVE + 273, 1), ValueError, "scale|units"),
        (lambda: Regressor().fit(WAVE, WAVE[1:]), ValueError, "X has 300 steps, but y has 299"),
        (lambda: Forecaster(9, choose=False).fit(WAVE).forecast(WAVE, -1), ValueError, "horizon is -1"),
        (
            lambda: Forecaster(9, choose=False).fit(WAVE).start().step([1, 2]),
            ValueError,
            "channels is 2, but must be 1",
        ),
    ],
)
def test_a_refusal_names_its_cause(call: Callable[[], object], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        call()


ODD_DATA: list[Any] = [
    *[None, "text", {}, [], [[]], [[1.0], [1.0, 2.0]], [None], 3.0, [1j]],
    *[np.zeros(shape) for shape in [(0,), (1,), (0, 2), (40, 0), (2, 0, 1), (2, 40, 0), (40, 1), (2, 2, 2, 2)]],
    *[np.full((40, 2), value) for value in (np.nan, np.inf, 1e308, 5e-324)],
]
ODD_VALUES = [-1, 0, 2**62, 2**70, 1e308, -np.inf, np.nan, "text", [], {"a": 1}, object()]
REFUSALS = (ValueError, TypeError)


@pytest.mark.filterwarnings("ignore::echoform.errors.DataWarning")
@pytest.mark.parametrize("data", ODD_DATA, ids=lambda data: repr(getattr(data, "shape", data)))
def test_odd_data_never_panics(data: Any, forecaster: Forecaster, regressor: Regressor) -> None:
    labels = np.arange(len(data) if hasattr(data, "__len__") else 1) % 2
    calls: list[Callable[[], object]] = [
        lambda: Forecaster(5).fit(data),
        lambda: Forecaster(5).tune(data, budget=2),
        lambda: Regressor(5, feedback=True).fit(data, data),
        lambda: Regressor(5).trainer(data, data).push(data, data).finish(),
        lambda: OnlineRegressor(5).fit(data, data),
        lambda: Classifier(5).fit(data, labels),
        lambda: ConceptorClassifier().fit(data, labels),
        lambda: ConceptorClassifier(vectors=True).fit(data, labels),
        lambda: Reservoir(5).fit_transform(data),
        lambda: Reservoir(weights=data, input_weights=data).fit(WAVE),
        lambda: SeriesForecaster(2, budget=1).fit(data),
        lambda: PatternMemory(5, washout=1).fit({"a": data}),
        lambda: forecaster.forecast(data, 2),
        lambda: forecaster.start().step(data),
        lambda: regressor.predict(data),
        lambda: Conceptor(data),
        lambda: Conceptor.from_states(data, 1.0).evidence(data),
        lambda: Symmetry.discover(data),
        lambda: Optimizer(data),
        lambda: find_outliers(data),
        lambda: datasets.lorenz63(3, start=data),
        lambda: metrics.mase(data, data, data),
        lambda: metrics.recall_error(data, data),
    ]
    for call in calls:
        with contextlib.suppress(*REFUSALS):
            call()


@pytest.mark.parametrize("estimator", [Regressor, OnlineRegressor, Reservoir])
def test_odd_keywords_never_panic(estimator: Any) -> None:
    for keyword in estimator().get_params():
        for value in ODD_VALUES:
            with contextlib.suppress(*REFUSALS):
                estimator(5).set_params(**{keyword: value}).fit(WAVE[:60], WAVE[:60])
