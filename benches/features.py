"""Times the models that choose their own settings, from Python and through the command, on one thread.

Usage: python benches/features.py, with the package and pandas installed. `cargo bench --bench features` has Rust's times.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from echoform import Classifier, Forecaster, Lattice, Regressor, SeriesForecaster, datasets

SIZES = (700, 21_000)
CASE_STEPS, CASE_STRIDE = 70, 7
Job = tuple[Callable[[], object], str]


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed(call: Callable[[], object]) -> str:
    start = cpu_seconds()
    call()
    return f"{cpu_seconds() - start:.2f}"


def jobs(steps: int, folder: Path) -> dict[str, Job]:
    """Each one's call from Python, and its command on the same data, which this writes to the folder."""
    flow, frames = np.asarray(datasets.rossler(steps)), np.asarray(datasets.kuramoto_sivashinsky(steps))
    cases = np.stack([flow[first : first + CASE_STEPS] for first in range(0, steps - CASE_STEPS, CASE_STRIDE)])
    labels = np.where(cases[:, :, 2].max(axis=1) > 5, "spike", "calm")
    sales = 100 + 5 * (np.arange(steps) % 7) + flow[:, 0]

    long = pd.DataFrame(cases.reshape(-1, 3), columns=list("xyz"))
    long.insert(0, "id", np.arange(len(cases)).repeat(CASE_STEPS))
    long.assign(label=labels.repeat(CASE_STEPS)).to_csv(folder / "cases.csv", index=False)
    long.head(2 * CASE_STEPS).assign(label=labels[:2].repeat(CASE_STEPS)).to_csv(folder / "two.csv", index=False)
    pd.DataFrame(flow, columns=list("xyz")).to_csv(folder / "flow.csv", index=False)
    pd.DataFrame(frames).add_prefix("site").to_csv(folder / "field.csv", index=False)
    pd.DataFrame({"sales": sales}).to_csv(folder / "sales.csv", index=False)

    forecaster, series = Forecaster(nodes=300), SeriesForecaster(horizon=14)
    field = Forecaster(nodes=300, lattice=Lattice.ring())
    # The command tunes where the library only chooses, so it gets the least budget.
    least = "--nodes 300 --budget 1"
    return {
        "Fit a forecaster": (partial(forecaster.fit, flow), f"fit flow.csv --target x,y,z --out flow.json {least}"),
        "Lyapunov spectrum": (partial(forecaster.lyapunov_spectrum, flow), "dynamics flow.csv --model flow.json"),
        "Fit a regressor": (
            partial(Regressor(nodes=300).fit, flow[:, :2], flow[:, 2]),
            f"fit flow.csv --target z --out z.json {least}",
        ),
        "Fit a classifier": (partial(Classifier().fit, cases, labels), "classify cases.csv two.csv"),
        "Forecast a real series": (lambda: series.fit(sales).forecast(sales), "forecast sales.csv --horizon 14"),
        "Backtest it": (partial(series.backtest, sales), "backtest sales.csv --horizon 14"),
        "Find its anomalies": (partial(series.anomalies, sales), "anomalies sales.csv"),
        "Forecast a field": (
            lambda: field.fit(frames).forecast(frames[-100:], 100),
            "forecast field.csv --horizon 100 --lattice ring --nodes 300",
        ),
    }


def main() -> None:
    os.environ["RAYON_NUM_THREADS"] = "1"
    print("| Job | Steps | Python, s | Command, s |\n|---|--:|--:|--:|")
    for steps in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for name, (call, line) in jobs(steps, Path(folder)).items():
                command = [sys.executable, "-m", "echoform", *line.split()]
                run = partial(subprocess.run, command, cwd=folder, capture_output=True, check=True)
                print(f"| {name} | {steps} | {timed(call)} | {timed(run)} |", flush=True)


if __name__ == "__main__":
    main()
