"""Runs the Python examples of README.md and of each page of the docs, in the order of the page."""

import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import polars as pl
import pytest
from made_up_pairs import labelled_pairs

import topomatch as tm

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SCHEDULER = re.compile(r"tcp://[\w.:-]+")
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text())
]


def the_readers_data():
    """The variables and files that examples take for granted. The README may use none of them."""
    a, b, labels = labelled_pairs(200)
    for folder, columns in ("pairs", {"name_a": a, "name_b": b}), ("towns", {"name": b}):
        Path(folder).mkdir()
        pl.DataFrame(columns).write_csv(f"{folder}/part.csv")
    return {"a": a, "b": b, "labels": labels, "gazetteer": tm.Gazetteer(a, list(range(len(a))))}


def local_scheduler(stack):
    from distributed import LocalCluster

    cluster = LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    )
    return stack.enter_context(cluster).scheduler_address


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOPOMATCH_CACHE", str(tmp_path / "cache"))
    variables = {} if page.name == "README.md" else the_readers_data()
    text = page.read_text()
    with ExitStack() as stack:
        if any(SCHEDULER.search(example) for example in EXAMPLE.findall(text)):
            text = SCHEDULER.sub(local_scheduler(stack), text)
        for example in EXAMPLE.finditer(text):
            # With the lines before it, a traceback points into the page.
            source = "\n" * text.count("\n", 0, example.start(1)) + example[1]
            exec(compile(source, str(page), "exec"), variables)
