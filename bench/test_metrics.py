"""The metrics on a million pairs, from the user's columns to the result array."""

from functools import partial

import pytest
from peers import RAPIDFUZZ, TWELVE, Inputs, peer_call, peers_of

import topomatch as tm

OURS = {"topomatch, lists": "lists", "topomatch, Arrow": "arrow"}
GRAMS = ("dice_bigrams", "cosine_ngrams", "jaccard_ngrams", "jaccard_skipgrams")
# Our call, the metric that the peers compute instead, and those peers.
WORK = {
    **{m: (partial(tm.similarity, metric=m), m, peers_of(m)) for m in RAPIDFUZZ},
    **{m: (partial(tm.similarity, metric=m), "dice_bigrams", ["polars-ds"]) for m in GRAMS},
    "12 paper metrics": (partial(tm.features, metrics=TWELVE), "jaro_winkler", ["RapidFuzz"]),
    "13 paper metrics": (tm.features, "jaro_winkler", ["RapidFuzz"]),
    "das": (tm.metrics.das, "jaro_winkler", ["RapidFuzz"]),
}


@pytest.fixture(scope="module")
def inputs(pairs):
    return Inputs(pairs)


@pytest.mark.parametrize(
    ("work", "tool"), [(work, tool) for work in WORK for tool in [*OURS, *WORK[work][2]]]
)
def test_columns(benchmark, inputs, work, tool):
    ours, peer_metric, _ = WORK[work]
    benchmark.group = work if work == peer_metric else f"{work} (peer: {peer_metric})"
    if tool in OURS:
        call = partial(ours, *getattr(inputs, OURS[tool]))
    else:
        call = peer_call(tool, peer_metric, inputs)
    assert len(benchmark.pedantic(call, rounds=5)) == inputs.frame.height


@pytest.mark.parametrize("tool", ["topomatch", "RapidFuzz"])
@pytest.mark.parametrize("metric", RAPIDFUZZ)
def test_one_pair_a_call(benchmark, inputs, metric, tool):
    a, b = (names[:100_000] for names in inputs.lists)
    function = RAPIDFUZZ[metric] if tool == "RapidFuzz" else getattr(tm.metrics, metric)
    benchmark.group = f"{metric}, 100,000 calls"
    assert len(benchmark.pedantic(lambda: list(map(function, a, b)), rounds=5)) == len(a)


@pytest.mark.parametrize("tool", ["topomatch, two threads", "one thread"])
@pytest.mark.parametrize("form", OURS.values())
@pytest.mark.parametrize("work", ["jaro_winkler", "13 paper metrics"])
def test_threads(benchmark, inputs, work, form, tool):
    call = partial(WORK[work][0], *getattr(inputs, form), threads=1 if tool == "one thread" else 2)
    benchmark.group = f"{work} on {form}"
    assert len(benchmark.pedantic(call, rounds=5)) == inputs.frame.height
