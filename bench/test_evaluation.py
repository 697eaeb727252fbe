"""The threshold sweep of all metrics beside computing their features, on five million pairs."""

from functools import cache

import pytest

import topomatch as tm
from topomatch.evaluation import sweep
from topomatch.gazetteers import world_cities
from topomatch.pairs import make_pairs

PAIRS = 5_000_000
TOOLS = {"topomatch": sweep, "features alone": lambda a, b, labels: tm.features(a, b, tm.METRICS)}


@cache
def columns():
    return make_pairs(world_cities(), PAIRS)["name_a", "name_b", "label"].get_columns()


@pytest.mark.parametrize("tool", TOOLS)
def test_sweep(benchmark, tool):
    benchmark.group = f"sweep of all metrics over {PAIRS:,} pairs"
    assert len(benchmark.pedantic(TOOLS[tool], columns(), rounds=1))
