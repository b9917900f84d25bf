import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest
from echoform import Forecaster, Regressor

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(scope="session")
def waves() -> Any:
    """Two quasi-periodic channels of very different sizes."""
    time = np.arange(700.0)
    return np.column_stack([np.sin(time / 5) + np.cos(time / 8.3), 500 + 40 * np.sin(time / 8.3)])


@pytest.fixture(scope="session")
def plant() -> tuple[Any, Any]:
    """Two noisy inputs, and a target that needs memory and a product."""
    X = np.random.default_rng(1).uniform(-1, 1, (900, 2))
    return X, 3 + X[:, 0] * np.roll(X[:, 1], 1)


@pytest.fixture(scope="session")
def cases() -> tuple[list[Any], list[str]]:
    """Noisy waves of unequal length, whose period is their class."""
    rng, periods = np.random.default_rng(2), {"fast": 0.7, "mid": 1.4, "slow": 3.0}
    labels = list(periods) * 20
    waves = [np.sin(np.arange(40 + at % 17) / periods[label] + rng.uniform(0, 6)) for at, label in enumerate(labels)]
    return [wave + 0.05 * rng.normal(size=len(wave)) for wave in waves], labels


@pytest.fixture(scope="session")
def forecaster(waves: Any) -> Forecaster:
    return Forecaster(60, choose=False).fit(waves[:600])


@pytest.fixture(scope="session")
def regressor(plant: tuple[Any, Any]) -> Regressor:
    return Regressor(80, spectral_radius=0.3, choose=False).fit(plant[0][:700], plant[1][:700])


@pytest.fixture(autouse=True)
def close_figures() -> Iterator[None]:
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
