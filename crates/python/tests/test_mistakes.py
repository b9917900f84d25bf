"""What users of other libraries try first gives the right result, a refusal or a warning."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from echoform import Classifier, Forecaster, Lattice, OnlineRegressor, Regressor, SeriesForecaster
from echoform.errors import DataWarning
from numpy.testing import assert_array_equal
from sklearn.model_selection import train_test_split

DAYS = pd.date_range("2024-01-01", periods=140)
SALES = pd.Series(100 + 10 * np.sin(np.arange(140) * 2 * np.pi / 7) + np.random.default_rng(0).normal(size=140), DAYS)
FRAME = pd.DataFrame({"u": np.sin(np.arange(140) / 3), "v": np.cos(np.arange(140) / 3)})
RING = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 12))).add_prefix("u")
HOLED = FRAME.set_axis(DAYS).drop(DAYS[50:53])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Regressor(9).fit(*train_test_split(FRAME["u"], FRAME["v"], random_state=0)[::2]), "is shuffled"),
        (lambda: Forecaster(9).fit(FRAME.set_axis(DAYS.astype(str))[::-1]), "index of X falls"),
        (lambda: SeriesForecaster(2, budget=1).fit(FRAME.sample(frac=1, random_state=0)), "is shuffled"),
        (lambda: SeriesForecaster(2, inputs="offer").fit(SALES.to_numpy()), "inputs is for a frame"),
        (lambda: SeriesForecaster(2, columns="w").fit(FRAME), 'the header has "u", "v"'),
        (lambda: SeriesForecaster(2).fit(pd.concat({"a": FRAME}, axis=1)), "several levels"),
        (lambda: OnlineRegressor(9).learn(2e4, 1.0), "begin with partial_fit"),
        (lambda: Regressor(9).fit(FRAME, FRAME["v"]), "includes the target 'v'"),
        (lambda: Forecaster(9).fit(FRAME[:-10], FRAME[10:]), "takes no y"),
        (lambda: SeriesForecaster(2).fit(SALES, FRAME), "takes no y"),
        (lambda: Forecaster(9).fit(HOLED), "not evenly spaced"),
        (
            lambda: Forecaster(9).fit(pl.DataFrame({"day": HOLED.index.to_numpy(), "u": HOLED["u"].to_numpy()})),
            "not evenly spaced",
        ),
        (lambda: Forecaster(9).fit(FRAME.assign(t=0.02 * np.arange(140))), "'t' only counts the steps"),
        (lambda: Forecaster(9, lattice=Lattice.ring()).fit(RING.assign(t=range(40))), "'t' only counts the steps"),
        (lambda: Forecaster(9, lattice=Lattice.ring()).fit(RING.sort_index(axis=1)), "must run site by site"),
        (lambda: SeriesForecaster(2).fit([SALES, SALES]), "one long frame"),
        (lambda: SeriesForecaster(2).fit("sales.csv"), "is a str"),
        (lambda: Classifier().fit(np.ones((8, 3, 50)), [0, 1] * 4), "channels_first=True"),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(call: Callable[[], object], words: str) -> None:
    with pytest.raises((ValueError, TypeError), match=words):
        call()


def test_an_order_or_a_shape_that_is_meant_is_taken() -> None:
    expected = Forecaster(9, choose=False).fit(FRAME).coef_
    for index in np.arange(140)[::-1], np.arange(140) % 70, DAYS.strftime("%d/%m/%Y"):
        assert_array_equal(Forecaster(9, choose=False).fit(FRAME.set_axis(index)).coef_, expected)
    wide = np.random.default_rng(0).normal(size=(8, 3, 5))
    assert Classifier(channels_first=False).fit(wide, [0, 1] * 4).n_features_in_ == 5
    assert Regressor(9).fit(FRAME[:-1], FRAME["v"][1:]).report_


@pytest.mark.parametrize("name", ["day", None])
def test_an_index_of_dates_as_text_gives_the_order_and_goes_on(name: str | None) -> None:
    model = SeriesForecaster(3, budget=1)
    expected = model.fit(SALES).forecast(SALES)
    newest_first = SALES.set_axis(DAYS.astype(str).rename(name))[::-1]
    for given in newest_first, newest_first.to_frame("sales"):
        future = model.fit(given).forecast(given)
        assert list(future.index) == ["2024-05-20", "2024-05-21", "2024-05-22"]
        assert_array_equal(np.ravel(future), expected)


def test_dates_may_be_both_the_index_and_a_column() -> None:
    frame = SALES.rename_axis("day").reset_index(name="sales")
    model = SeriesForecaster(3, budget=1).fit(frame)
    assert model.forecast(frame.set_index("day", drop=False)).equals(model.forecast(frame))


@pytest.mark.filterwarnings("ignore:.*stops at 0")
def test_zeros_fill_an_array_as_they_do_a_frame() -> None:
    model, holed = SeriesForecaster(3, budget=1, fill="zero"), SALES.mask(DAYS.day_of_week == 2).to_numpy()
    frame = pd.DataFrame({"sales": holed})
    assert_array_equal(model.fit(holed).forecast(holed), model.fit(frame).forecast(frame)["sales"])
    assert abs(model.forecast(holed)[2]) < 1


@pytest.mark.parametrize("form", [np.asarray, pd.Series])
def test_a_forecast_tells_what_the_command_does(form: Callable[[Any], Any]) -> None:
    model = SeriesForecaster(3, budget=1).fit(form(SALES))
    with warnings.catch_warnings(action="error"):
        assert model.outlook(form(SALES)).cautions == []
    with pytest.warns(DataWarning, match="500 in row 100"):
        model.forecast(form(SALES.mask(DAYS == DAYS[100], 500)))
    with pytest.warns(DataWarning, match="looks 3 of the 30 ahead") as caught:
        model.forecast(form(SALES), 30)
    assert caught[0].filename == __file__


def test_a_regressor_tells_of_outputs_that_nothing_supports(regressor: Regressor, plant: Any) -> None:
    X = plant[0].copy()
    with warnings.catch_warnings(action="error"):
        regressor.start(X[:-1]).run(X[-1:])
        regressor.predict(X)
    with pytest.warns(DataWarning, match="starts from rest"):
        regressor.predict(X[-1:])
    X[7:, 1] += 273
    for call in regressor.predict, regressor.start().run:
        with pytest.warns(DataWarning, match="row 7 of X has 27.* in the channel 1, far outside"):
            call(X)
    with pytest.warns(DataWarning, match="not evenly spaced"):
        Regressor(9, choose=False).fit(HOLED["u"], HOLED["v"])
