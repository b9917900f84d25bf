"""Times aeon's convolution classifiers on one thread, and prints a row for each set as JSON.

Usage: peers.py SEED METHOD,METHOD TRAIN_FILE...
"""

import json
import os
import sys
import time
from pathlib import Path

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"

import numpy as np
from aeon.classification.convolution_based import (
    MiniRocketClassifier,
    MultiRocketHydraClassifier,
)
from aeon.datasets import load_from_ts_file, load_from_tsv_file

METHODS = {"MiniRocket": MiniRocketClassifier, "MultiRocket-Hydra": MultiRocketHydraClassifier}
QUICK = 10.0


def read(path: Path) -> tuple[np.ndarray, np.ndarray]:
    cases, labels = (load_from_ts_file if path.suffix == ".ts" else load_from_tsv_file)(str(path))
    return np.ascontiguousarray(cases), np.asarray(labels)


def score(method: str, seed: int, train: Path) -> dict[str, object]:
    name, ending = train.name.rsplit("_TRAIN", 1)
    cases, labels = read(train)
    unseen, truth = read(train.with_name(f"{name}_TEST{ending}"))
    # A first, small fit compiles the kernels for this kind of input.
    few = cases[:4, :, :32].copy()
    METHODS[method](random_state=seed).fit(few, np.arange(4) % 2).predict(few)

    # A quick run is repeated, and the faster counts, in case it still compiled something.
    seconds = float("inf")
    for _ in range(2):
        start = time.process_time()
        predicted = METHODS[method](random_state=seed).fit(cases, labels).predict(unseen)
        seconds = min(seconds, time.process_time() - start)
        if seconds > QUICK:
            break
    row = {"set": name, "method": method, "accuracy": float(np.mean(predicted == truth)), "seconds": seconds}
    print(row, file=sys.stderr)
    return row


def main() -> None:
    seed, methods, *files = sys.argv[1:]
    json.dump([score(method, int(seed), Path(file)) for file in files for method in methods.split(",")], sys.stdout)


if __name__ == "__main__":
    main()
