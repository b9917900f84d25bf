"""What `echoform fit` and `echoform predict` do, as a ReservoirPy script: `command.py fit|predict NODES`.

It reads `data.csv` in the working folder, whose columns are the time, two inputs and the target.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from reservoirpy.nodes import Reservoir, Ridge

MODEL = Path("model.pickle")


def fit(nodes: int) -> None:
    table = np.loadtxt("data.csv", delimiter=",", skiprows=1)
    inputs, targets = table[:, 1:3], table[:, 3:]
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0)
    reservoir = Reservoir(nodes, sr=0.9, input_scaling=0.1, rc_connectivity=10 / nodes, bias=0.5, seed=0)
    readout = Ridge(1e-8).fit(reservoir.run((inputs - mean) / deviation), targets, warmup=100)
    MODEL.write_bytes(pickle.dumps((mean, deviation, reservoir, readout)))


def predict() -> None:
    mean, deviation, reservoir, readout = pickle.loads(MODEL.read_bytes())
    table = np.loadtxt("data.csv", delimiter=",", skiprows=1, usecols=(0, 1, 2))
    outputs = readout.run(reservoir.run((table[:, 1:] - mean) / deviation))
    np.savetxt(sys.stdout, np.column_stack([table[:, 0], outputs]), "%d,%.17g", header="t,z", comments="")


def command(verb: str, folder: str, nodes: int) -> dict[str, Callable[[], object]]:
    """This script in a process of its own, as its user would start it."""
    line = [sys.executable, __file__, verb, str(nodes)]
    return {"ReservoirPy": lambda: subprocess.run(line, cwd=folder, stdout=subprocess.DEVNULL, check=True)}


if __name__ == "__main__":
    if sys.argv[1] == "fit":
        fit(int(sys.argv[2]))
    else:
        predict()
