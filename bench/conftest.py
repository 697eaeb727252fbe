"""The pairs that the benchmarks share, and the two tables that end a run."""

from collections import defaultdict

import polars as pl
import pytest
from rich.console import Console
from rich.table import Table

import topomatch as tm
from topomatch.gazetteers import world_cities
from topomatch.pairs import make_pairs

PAIRS = 1_000_000
OURS = "topomatch"

best_seconds = defaultdict(dict)  # by group, then by tool
paper_seconds = {}  # by group


@pytest.fixture(scope="session")
def pairs():
    """A million distinct pairs of GeoNames names in many scripts: `a`, `b` and `label`."""
    drawn = make_pairs(world_cities(), PAIRS, seed=2)
    return drawn.select("label", a=pl.col("name_a"), b=pl.col("name_b"))


@pytest.fixture(autouse=True)
def record(request, benchmark):
    """A benchmark with a `tool` parameter is set beside the other tools of its group."""
    yield
    tool = getattr(request.node, "callspec", None) and request.node.callspec.params.get("tool")
    if tool and benchmark.stats:
        best_seconds[benchmark.group][tool] = benchmark.stats.stats.min
        if "paper_seconds" in benchmark.extra_info:
            paper_seconds[benchmark.group] = benchmark.extra_info["paper_seconds"]


def comparisons(groups):
    """Cells for each of our times: the work, our time, the fastest peer and its time, the ratio."""
    for group in groups:
        times = best_seconds[group]
        peers = [tool for tool in times if not tool.startswith(OURS)]
        peer = min(peers, key=times.get, default=None)
        for tool in times:
            if tool not in peers:
                cells = [group + tool.removeprefix(OURS), f"{times[tool] * 1e3:.4g}", "", "", ""]
                if peer:
                    cells[2:] = peer, f"{times[peer] * 1e3:.4g}", f"{times[peer] / times[tool]:.2f}"
                yield group, times[tool], cells


def pytest_terminal_summary(terminalreporter):
    headings = ["Work", "Ours, ms", "Fastest peer", "Peer, ms", "Peer / ours"]
    info = tm.info()
    build = f"{info['instruction_set']}, {info['threads']} threads, best round"
    peers = Table(*headings, title=f"Beside the peers ({build})")
    for _, _, cells in comparisons(group for group in best_seconds if group not in paper_seconds):
        peers.add_row(*cells)
    paper = Table(
        *headings,
        "Paper, s",
        "Paper / ours",
        title=f"Santos et al., Tables 2 and 3: 50,000 pairs ({build})",
        caption="The paper's times come from another machine: Python on an Intel i7-6700.",
    )
    for group, ours, cells in comparisons(paper_seconds):
        paper.add_row(*cells, f"{paper_seconds[group]:.2f}", f"{paper_seconds[group] / ours:,.0f}")
    console = Console(width=150)
    with console.capture() as capture:
        for table in peers, paper:
            if table.row_count:
                console.print(table)
    terminalreporter.write(capture.get())
