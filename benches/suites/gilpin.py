"""Extracts the series of Gilpin's benchmark from the wheel of dysts 0.1: `gilpin.py FILE`."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

SERIES = "dysts/data/test_multivariate__pts_per_period_100__periods_12.json"


def main(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:"]
        subprocess.run([*download, "--dest", folder, "dysts==0.1"], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            Path(wheel.extract(SERIES, folder)).replace(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
