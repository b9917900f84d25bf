"""The optimizer, the generators, the metrics and the parity task."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import sklearn.metrics
from echoform import Log, Optimizer, Reservoir, Trial, datasets, metrics
from echoform.parity import Parity, StreamClassifier
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

SPACE: Any = {"x": (-2, 2), "rate": Log(1e-6, 1), "depth": range(1, 9), "sign": [-1, None, 1]}


def loss(trial: Trial) -> float:
    if trial["sign"] is None:
        return math.nan
    return float((trial["x"] - 1) ** 2 + (math.log10(trial["rate"]) + 3) ** 2 + abs(trial["depth"] - 5) + trial["sign"])


def test_the_optimizer_finds_the_minimum_on_any_executor() -> None:
    found = Optimizer(SPACE).minimize(loss, 80, batch=4)
    assert found.loss < -0.9 and (found.params["depth"], found.params["sign"]) == (5, -1)
    with ThreadPoolExecutor(2) as executor:
        assert Optimizer(SPACE).minimize(loss, 80, batch=4, executor=executor) == found


def test_a_search_is_told_in_any_order_and_resumes(tmp_path: Path) -> None:
    optimizer, start = Optimizer(SPACE, random_state=3), {"x": 1, "rate": 1e-3, "depth": 5, "sign": -1}
    optimizer.enqueue(start)
    trials = optimizer.ask_batch(12)
    for trial in reversed(trials):
        optimizer.tell(trial, loss(trial))
    assert optimizer.best == Trial(0, start, -1.0)
    with pytest.raises(ValueError):
        optimizer.tell(trials[0], 0.0)
    optimizer.save(tmp_path / "search.json")
    assert Optimizer.load(tmp_path / "search.json", SPACE).ask() == pickle.loads(pickle.dumps(optimizer)).ask()


def test_an_objective_may_raise() -> None:
    with pytest.raises(ZeroDivisionError):
        Optimizer(SPACE).minimize(lambda trial: 1 / 0, 5)


def test_generators_solve_their_equations() -> None:
    def lorenz(time: float, at: Any) -> list[float]:
        return [10 * (at[1] - at[0]), at[0] * (20 - at[2]) - at[1], at[0] * at[1] - 8 / 3 * at[2]]

    exact = solve_ivp(lorenz, (0, 1), [1, 2, 3], t_eval=np.arange(100) / 100, rtol=1e-11, atol=1e-11).y.T
    assert_allclose(datasets.lorenz63(100, rho=20, start=[1, 2, 3], dt=0.01), exact, atol=1e-4)
    x, y = datasets.henon(50).T
    assert_allclose(x[1:], 1 - 1.4 * x[:-1] ** 2 + y[:-1], atol=1e-12)
    others = [datasets.lorenz96(9, sites=5), datasets.rossler(9), datasets.mackey_glass(9), *datasets.narma(9)]
    assert [one.shape for one in others] == [(9, 5), (9, 3), (9,), (9,), (9,)]


def test_metrics_take_the_truth_first() -> None:
    truth, predicted = np.random.default_rng(0).normal(size=(2, 50, 2)) * [[[1]], [[3]]]
    assert_allclose(metrics.r_squared(truth, predicted), sklearn.metrics.r2_score(truth, predicted))
    assert_allclose(metrics.nrmse(truth, predicted), np.sqrt(np.mean(((truth - predicted) / truth.std(axis=0)) ** 2)))
    assert_allclose(metrics.mase([1, 2], [2, 4], [0, 3, 6]), 0.5)
    assert metrics.valid_time([0, 0, 0], [0, 0.1, 0.5], by=[1], dt=0.25) == 0.5
    labels = list("abbcc"), list("bbcca")
    assert_array_equal(metrics.confusion(*labels), sklearn.metrics.confusion_matrix(*labels))
    assert metrics.accuracy(*labels) == 0.4
    line = Reservoir(10, topology="delay_line", activation="identity", input_scale=1.0)
    assert metrics.memory_capacity(line, 20, 3000).sum() == pytest.approx(9, abs=0.05)


def test_parity_is_solved_for_every_word() -> None:
    task = Parity(20)
    classifier = task.tune(20, "symmetric_margin", random_state=1)
    bits, labels = task.stream(200)
    products = np.prod(np.lib.stride_tricks.sliding_window_view(bits, 20), axis=1)
    assert_array_equal(labels, products[-200:] > 0)
    assert_array_equal(classifier.predict(bits), products > 0)
    assert task.check_every_word(classifier) == 0


def test_a_stream_classifier_finds_its_input_scheme() -> None:
    (bits, labels), (new_bits, new_labels) = Parity(3).stream(300, 1), Parity(3).stream(300, 2)
    assert StreamClassifier(20, max_taps=4).fit(bits, labels).score(new_bits, new_labels) > 0.98
