"""Threads, signals, forks, the command and clusters."""

import multiprocessing
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cloudpickle
import echoform
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from echoform import Classifier, Forecaster, Regressor, Symmetry, datasets
from numpy.testing import assert_allclose, assert_array_equal


def python(*arguments: Any, check: bool = True) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, check=check, timeout=300
    )


def test_importing_needs_only_numpy() -> None:
    code = "import sys, numpy; known = set(sys.modules); import echoform; print(*set(sys.modules) - known)"
    packages = {name.partition(".")[0] for name in python("-c", code).stdout.split()}
    assert packages - sys.stdlib_module_names == {"echoform"}


def fitted_weights(n_jobs: int | None) -> Any:
    return Forecaster(300, choose=False, n_jobs=n_jobs).fit(datasets.lorenz63(600)).coef_


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_bits_depend_on_neither_threads_nor_forks() -> None:
    expected = fitted_weights(2)
    assert_array_equal(fitted_weights(1), expected)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fitted_weights, [2]).get(timeout=120), expected)


@pytest.mark.parametrize("call", ["fit(np.tile(wave, 9000))", "tune(wave, budget=10**6)"])
def test_ctrl_c_ends_a_call_that_would_take_hours(call: str) -> None:
    # The timer's thread can only run while the GIL is released.
    code = f"""if True:
        import os, signal, threading, time, numpy as np, echoform
        wave, model = np.sin(np.arange(3000) / 3), echoform.Forecaster(2000, choose=False, n_jobs=1)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            model.{call}
        except KeyboardInterrupt:
            # The work ends too, and not only the wait for it.
            used = -1.0
            while used + 0.002 < (used := time.process_time()):
                time.sleep(0.2)
            print(hasattr(model, "coef_"), model.set_params(nodes=5).fit(wave).coef_.shape)
    """
    assert python("-c", code).stdout.strip() == "False (1, 6)"


def test_python_and_the_command_share_files_and_bits(plant: Any, tmp_path: Path) -> None:
    frame = pd.DataFrame({"u": plant[0][:, 0], "v": plant[0][:, 1], "power": plant[1]})
    table, theirs, ours = (tmp_path / name for name in ("plant.csv", "theirs.json", "ours.json"))
    frame.to_csv(table, index=False)
    python("-m", "echoform", "fit", table, "--target", "power", "--nodes", 30, "--seed", 4, "--out", theirs)
    assert echoform.load(theirs).score(frame, frame["power"]) > 0.5
    model = Regressor(30).fit(frame[["u", "v"]], frame["power"])
    model.save(ours)
    lines = python("-m", "echoform", "predict", ours, table).stdout.splitlines()
    assert_array_equal([float(line.split(",")[-1]) for line in lines[-700:]], model.predict(frame)[-700:])
    assert python("-m", "echoform", "--no-such-flag", check=False).returncode == 2


def test_a_tuned_forecast_has_the_bits_of_the_command(tmp_path: Path) -> None:
    series, table, path = datasets.mackey_glass(400), tmp_path / "series.csv", tmp_path / "model.json"
    pd.DataFrame({"level": series}).to_csv(table, index=False)
    python("-m", "echoform", "forecast", table, "--horizon", 9, "--budget", 8, "--seed", 4, "--save", path)
    model = echoform.SeriesForecaster(9, budget=8, random_state=4).fit(series)
    assert model.reports_[0]["method"] == "blend"
    assert_array_equal(model.forecast(series), echoform.load(path).forecast(series))


def test_chunks_give_the_bits_of_one_fit(regressor: Regressor, plant: Any) -> None:
    X, y = plant[0][:700], plant[1][:700]
    trainer = regressor.trainer(X, y).push(X[:123], y[:123]).push(X[123:], y[123:])
    assert_array_equal(trainer.finish().predict(X), regressor.predict(X))


@pytest.mark.parametrize(
    ("keywords", "lengths"),
    [
        ({"nodes": 300}, [900, 40, 500]),
        ({"nodes": 520}, [30, 400, 30]),
        ({"nodes": 30, "symmetry": Symmetry.flip(3, [0, 1])}, [300, 300]),
    ],
)
def test_merged_shards_give_the_readout_of_one_fit(keywords: dict[str, Any], lengths: list[int]) -> None:
    shards = [datasets.lorenz63(steps, random_state=seed) for seed, steps in enumerate(lengths)]
    shards[0][20, 1] = np.nan
    model = Forecaster(**keywords, penalty=1e-6, choose=False)
    trainer = model.trainer(shards)
    merged, whole = trainer.merge(map(trainer.fit_shard, shards)).finish(), model.fit(shards)
    assert_allclose(merged.coef_, whole.coef_, atol=1e-6 * abs(whole.coef_).max())
    assert merged.warm_up_ == whole.warm_up_
    with pytest.raises(ValueError, match="another recipe or another scaling"):
        trainer.merge(model.trainer(shards[1]).fit_shard(shards[1]))


def die_once(mark: Path, function: Callable[..., Any], *arguments: Any) -> Any:
    """The first worker to get here is killed with its task in hand."""
    try:
        mark.touch(exist_ok=False)
    except FileExistsError:
        return function(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)


class Unlucky(Executor):
    """Kills the worker that gets the second task."""

    def __init__(self, inner: Executor, mark: Path) -> None:
        self.inner, self.mark, self.tasks = inner, mark, 0

    def submit(self, function: Any, /, *arguments: Any, **keywords: Any) -> Future[Any]:
        self.tasks += 1
        if self.tasks == 2:
            return self.inner.submit(die_once, self.mark, function, *arguments)
        return self.inner.submit(function, *arguments)


@pytest.fixture(scope="module")
def client() -> Iterator[Any]:
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        yield client


def test_shards_merge_on_a_cluster_that_loses_a_worker(client: Any, plant: Any, tmp_path: Path) -> None:
    Xs, ys = (np.split(part, 4) for part in plant)
    model, executor = Regressor(40, choose=False), Unlucky(client.get_executor(), tmp_path / "killed")
    trainer = model.trainer(Xs, ys)
    merged = trainer.merge(executor.map(trainer.fit_shard, Xs, ys)).finish()
    assert executor.mark.exists()
    assert_allclose(merged.predict(plant[0]), model.fit(Xs, ys).predict(plant[0]), atol=1e-7)


def test_tuning_on_a_cluster_that_loses_a_worker(client: Any, waves: Any, tmp_path: Path) -> None:
    executor = Unlucky(client.get_executor(), tmp_path / "killed")
    spread, alone = (Forecaster(30).tune(waves, budget=12, executor=each) for each in (executor, None))
    assert executor.mark.exists() and executor.tasks >= 12
    assert spread.search_ == alone.search_
    assert_array_equal(spread.coef_, alone.coef_)


def test_any_model_is_tuned_on_an_executor(plant: Any, cases: Any) -> None:
    with ThreadPoolExecutor(2) as executor:
        for model, data in (Regressor(20), plant), (Classifier(20), cases):
            assert model.tune(*data, budget=8, executor=executor).search_ == model.tune(*data, budget=8).search_


def test_a_search_resumes_from_its_checkpoint(waves: Any, tmp_path: Path) -> None:
    Forecaster(20).tune(waves, budget=8, checkpoint=tmp_path / "search.json")
    resumed = Forecaster(20).tune(waves, budget=16, checkpoint=tmp_path / "search.json")
    assert resumed.search_.history[0][0] > 8
    assert_array_equal(resumed.coef_, Forecaster(20).tune(waves, budget=16).coef_)


def test_a_trainer_takes_on_what_a_fit_chose(plant: Any) -> None:
    chosen = Regressor(30).fit(plant[0][:500], plant[1][:500])
    recipe = chosen.trainer(*plant).push(*plant).finish().recipe_
    assert (recipe["layers"], recipe["delays"]) == (chosen.recipe_["layers"], chosen.recipe_["delays"])
