"""The echo state estimators, against known answers and a simulation in NumPy."""

import pickle
from pathlib import Path
from typing import Any

import echoform
import numpy as np
import pytest
import scipy.sparse
from echoform import (
    Action,
    Classifier,
    Delays,
    Forecaster,
    Legendre,
    Log,
    OnlineRegressor,
    Regressor,
    Reservoir,
    SequenceRegressor,
    SeriesForecaster,
    Symmetry,
    datasets,
    metrics,
)
from echoform.errors import DivergedError, FileError
from numpy.testing import assert_allclose, assert_array_equal


def test_a_forecast_continues_the_series(forecaster: Forecaster, waves: Any) -> None:
    future = forecaster.forecast(waves[:600], 100)
    assert metrics.nrmse(waves[600:], future) < 1e-3
    assert type(future - 1) is np.ndarray and type(future.mean()) is np.float64
    assert len(future.plot(truth=waves[600:]).lines) == 6


def test_whole_batched_and_stepped_forecasts_are_the_same_bits(forecaster: Forecaster, waves: Any) -> None:
    whole = [forecaster.forecast(waves[:end], 20) for end in (300, 400)]
    assert_array_equal(forecaster.forecast([waves[:300], waves[:400]], 20), whole)
    assert_array_equal(forecaster.backtest(waves, [300, 400], 20), whole)
    run = forecaster.start(waves[:290])
    twin, steps = run.copy(), [run.step(values) for values in waves[290:300]]
    assert_array_equal(steps[-1], whole[0][0])
    assert_array_equal(run.forecast(20), whole[0])
    assert_array_equal(twin.observe(waves[290:400]).forecast(20), whole[1])


def test_a_missing_value_is_stepped_over(forecaster: Forecaster, waves: Any) -> None:
    holed = waves[:600].copy()
    holed[[350, 599], 0] = np.nan
    assert metrics.nrmse(waves[600:620], Forecaster(60, choose=False).fit(holed).forecast(holed, 20)) < 1e-2
    assert_allclose(forecaster.start(waves[:599]).step(holed[599]), waves[600], rtol=1e-3)


def test_a_runaway_forecast_raises_with_its_valid_part() -> None:
    growth = 1.05 ** np.arange(100)
    model = Forecaster(0, delays=1, penalty=0.0).fit(growth)
    with pytest.raises(DivergedError) as caught:
        model.forecast(growth, 500)
    valid = pickle.loads(pickle.dumps(caught.value)).valid
    assert len(valid) > 10
    assert_allclose(valid[:, 0], 1.05 ** np.arange(100, 100 + len(valid)))


def test_a_regressor_runs_whole_in_chunks_and_in_steps(regressor: Regressor, plant: Any) -> None:
    X, y = plant
    whole = regressor.predict(X)
    assert metrics.nrmse(y[700:], whole[700:]) < 0.1
    assert_array_equal(regressor.start(X[:700]).run(X[700:]), whole[700:])
    assert_array_equal(regressor.predict(np.stack([X, X]))[1], whole)
    run = regressor.start()
    assert_array_equal([run.step(values)[0] for values in [X[0], X[1].tolist(), np.asfortranarray(X)[2]]], whole[:3])


def test_collections_may_have_channels_first(plant: Any) -> None:
    X, y = plant[0].reshape(3, 300, 2), plant[1].reshape(3, 300)
    model = Regressor(20, choose=False).fit(list(X), list(y))
    flipped = Regressor(20, choose=False, channels_first=True).fit(X.transpose(0, 2, 1), y)
    assert_array_equal(flipped.predict(X.transpose(0, 2, 1)), model.predict(X))
    assert flipped.score(X.transpose(0, 2, 1), y) == model.score(X, y)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array, scipy.sparse.coo_matrix])
def test_own_matrices_follow_the_update_rule(form: Any) -> None:
    rng = np.random.default_rng(0)
    W, W_in, b = rng.normal(size=(9, 9)) * (rng.random((9, 9)) < 0.4), rng.normal(size=(9, 2)), rng.normal(size=9)
    X, state, expected = rng.normal(size=(30, 2)), np.zeros(9), []
    for inputs in X:
        state = 0.6 * state + 0.4 * np.tanh(W @ state + W_in @ inputs + b)
        expected.append(state)
    own = Reservoir(weights=form(W), input_weights=form(W_in), bias=b, leak=0.4, scale="raw")
    run = own.fit(X).start()
    run.state = np.zeros(9)
    assert_allclose([run.step(X[0]), *run.run(X[1:])], expected, atol=1e-12)
    assert_array_equal(own.input_weights_, W_in)
    assert_allclose(max(abs(np.linalg.eigvals(own.set_params(spectral_radius=0.7).fit(X).weights_))), 0.7)


def test_the_readout_is_ridge_regression_on_the_states(plant: Any) -> None:
    X, y = plant
    reservoir = Reservoir(15, leak=0.5, scale="raw")
    model = Regressor(layers=reservoir, scale="raw", delays=0, penalty=0.1, washout=10).fit(X, y)
    states = reservoir.fit_transform(X)[10:]
    centred = states - states.mean(axis=0)
    assert_allclose(
        model.coef_[0], np.linalg.solve(centred.T @ centred + 0.1 * np.eye(15), centred.T @ y[10:]), rtol=1e-6
    )


def test_layers_stack_and_stand_side_by_side(plant: Any) -> None:
    model = Regressor(layers=[[Legendre(3, 5.0), Delays(2, degree=2)], Reservoir(10)], delays=0).fit(*plant)
    assert model.coef_.shape == (1, 2 * 3 + (4 + 10) + 10)
    assert_allclose(model.predict(plant[0])[50:], plant[1][50:], atol=1e-4)


def test_an_online_regressor_learns_the_same_in_batches_and_steps(plant: Any, tmp_path: Path) -> None:
    X, y = plant
    batched = OnlineRegressor(60, spectral_radius=0.3, penalty=1e-8).fit(X[:100], y[:100])
    batched.save(tmp_path / "online.json")
    for stepped in pickle.loads(pickle.dumps(batched)), echoform.load(tmp_path / "online.json"):
        expected = pickle.loads(pickle.dumps(batched)).learn_series(X[100:800], y[100:800])
        assert_array_equal([stepped.learn(*pair) for pair in zip(X[100:800], y[100:800], strict=True)], expected)
    assert metrics.nrmse(y[800:], batched.partial_fit(X[100:800], y[100:800]).predict(X[800:])) < 0.2
    assert OnlineRegressor(5, rate=0.01).learn(0.5, 1.0) == 0


@pytest.mark.parametrize("names", [("a", "b", "c"), (7, -1, 3), ((1, 2), (0, 5), (3, 3)), ("a", 1, 2.0)])
def test_labels_may_be_of_any_type(cases: Any, names: tuple[Any, ...]) -> None:
    X, y = cases[0], list(names) * 20
    model = Classifier().fit(X[:45], y[:45])
    assert model.classes_[model.predict_proba(X[45:]).argmax(axis=1)].tolist() == y[45:]
    assert model.predict(X[45:]).tolist() == y[45:]
    run = model.start()
    assert [run.step(value) for value in X[46]][-1] == y[46]


def test_a_sequence_gets_a_number(tmp_path: Path) -> None:
    periods = np.random.default_rng(0).uniform(1, 3, 60)
    X = np.sin(np.arange(80) / periods[:, None])
    SequenceRegressor().fit(X[:45], periods[:45]).save(tmp_path / "model.json")
    assert echoform.load(tmp_path / "model.json").score(X[45:], periods[45:]) > 0.9


def test_a_fit_chooses_only_what_is_unset_and_reports_it(plant: Any) -> None:
    X, y = plant[0], plant[1] + np.random.default_rng(0).normal(0, 0.05, 900)
    model = Regressor(50).fit(X[:600], y[:600])
    assert model.report_ and model.report_.loss < model.report_.linear_loss / 2
    assert model.report_.chosen in str(model.report_)
    assert 0.8 < np.mean(abs(model.predict(X) - y)[600:] <= model.half_widths(0.9)) < 0.99
    assert Regressor(50, leak=0.77).fit(X, y).recipe_["layers"][0]["random"]["leak"] == 0.77
    assert Regressor(50, choose=False).fit(X, y).report_ is None


def test_every_released_kind_of_file_loads() -> None:
    files = sorted((Path(__file__).parents[2] / "echoform/tests/fixtures").glob("*.json"))
    assert len({type(echoform.load(path)) for path in files}) >= 9


def test_a_symmetry_is_found_and_kept_to_the_last_bit() -> None:
    series, flip = datasets.lorenz63(3000), Action.flip(3, [0, 1])
    found = Symmetry.discover(series)
    assert found.symmetry == Symmetry(flip) and Symmetry.ring(5).order == 5
    model = Forecaster(60, symmetry=found.symmetry, choose=False).fit(series[:600])
    assert_array_equal(model.forecast(flip(series), 50), flip(model.forecast(series, 50)))


def test_tuning_finds_what_the_defaults_lack(plant: Any, capsys: pytest.CaptureFixture[str]) -> None:
    space: Any = {"spectral_radius": (0.05, 1.2), "input_scale": Log(0.01, 1), "topology": ["random", "ring"]}
    model = Regressor(50, verbose=True).tune(*plant, budget=12, space=space)
    assert model.score(*plant) > Regressor(50, choose=False).fit(*plant).score(*plant)
    assert model.recipe_["layers"][0]["random"]["spectral_radius"] == model.search_.params["spectral_radius"]
    assert "12/12" in capsys.readouterr().err
    assert model.search_.plot().lines[0].get_ydata()[-1] == model.search_.loss


def test_a_series_forecaster_follows_trend_and_season() -> None:
    truth = 100 + np.arange(68) + np.tile([0, 9, 4, 1], 17)
    model = SeriesForecaster(8, budget=4).fit(truth[:60])
    outlook = model.outlook(truth[:60])
    assert_allclose(outlook.values, truth[60:], atol=0.1)
    assert np.all(outlook.lower <= outlook.upper) and model.reports_[0]["season"] == 4
    assert len(outlook.plot().collections) == 1
    spiked = np.sin(np.arange(200) / 3) + 50 * (np.arange(200) == 77)
    assert [found.step for found in echoform.find_outliers(spiked)] == [77]


def test_files_and_pickles_keep_the_model_and_the_run(forecaster: Forecaster, waves: Any, tmp_path: Path) -> None:
    path, expected = tmp_path / "model.json", forecaster.forecast(waves, 9)
    forecaster.start(waves).save(path)
    assert_array_equal(echoform.load(path).forecast(waves, 9), expected)
    assert_array_equal(echoform.load_run(path).forecast(9), expected)
    assert_array_equal(pickle.loads(pickle.dumps(forecaster)).forecast(waves, 9), expected)
    path.write_text(path.read_text()[:-99])
    with pytest.raises(FileError):
        echoform.load(path)
    with pytest.raises(FileNotFoundError):
        echoform.load(tmp_path / "absent.json")
