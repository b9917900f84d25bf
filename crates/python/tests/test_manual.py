"""The Python blocks and the links of the manual, and the examples."""

import re
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from echoform import PatternMemory

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE.parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)#]*)(?:#([^)]*))?\)")
PAGES = sorted(
    page
    for pattern in ("*.md", "docs/**/*.md", "crates/*/README.md", "crates/*/src/**/*.md")
    for page in ROOT.glob(pattern)
)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
@pytest.mark.filterwarnings("ignore:FigureCanvasAgg")
def test_the_blocks_of_a_page_run_in_order(page: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    # The page on the kinds of model file replays a saved memory in NumPy.
    memory = PatternMemory(40).fit({"slow": np.sin(np.arange(900) / 1.5)})
    memory.save("memory.json")
    text, names = page.read_text("utf-8"), dict[str, Any]()
    for block in BLOCK.finditer(text):
        # Blank lines keep the numbers in a traceback those of the page.
        exec(compile("\n" * text.count("\n", 0, block.start(1)) + block[1], page, "exec"), names)  # noqa: S102
    if page.name == "kinds.md":
        np.testing.assert_allclose(np.ravel(names["outputs"]), memory.generate("slow", 500), atol=1e-6)


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_of_a_page_resolve(page: Path) -> None:
    for path, anchor in LINK.findall(prose(page)):
        if "://" not in path:
            target = page.parent / path if path else page
            assert target.exists(), path
            assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("example", sorted(PACKAGE.glob("examples/*.py")), ids=lambda path: path.stem)
def test_an_example_draws_its_figure(example: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(example), run_name="__main__")
    assert (tmp_path / f"{example.stem}.png").stat().st_size > 10_000
