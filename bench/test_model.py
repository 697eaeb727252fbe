"""tm.score, from strings to probabilities, beside RapidFuzz's Jaro-Winkler alone."""

import subprocess
import sys

import pytest
from peers import Inputs, peer_call

import topomatch as tm

STARTS = {"topomatch": "import topomatch; topomatch.score('Oslo', 'Осло')", "NumPy": "import numpy"}


@pytest.mark.parametrize("tool", ["topomatch, lists", "topomatch, Arrow", "RapidFuzz"])
def test_score(benchmark, pairs, tool):
    benchmark.group = "tm.score against Jaro-Winkler alone"
    inputs = Inputs(pairs)
    if tool == "RapidFuzz":
        benchmark.pedantic(peer_call(tool, "jaro_winkler", inputs), rounds=5)
    else:
        benchmark.pedantic(tm.score, inputs.arrow if "Arrow" in tool else inputs.lists, rounds=5)


@pytest.mark.parametrize("tool", STARTS)
def test_start(benchmark, tool):
    benchmark.group = "import and first score, against import numpy"
    benchmark.pedantic(subprocess.check_call, ([sys.executable, "-c", STARTS[tool]],), rounds=10)
