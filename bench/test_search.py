"""Search among the 1.2 million names of the world's cities. Peers get them already folded."""

import pytest
from search_task import Exhaustive, Trigrams, make_task, with_folded

import topomatch as tm
from topomatch.gazetteers import world_cities

QUERIES = 1500
PEERS = {"RapidFuzz": Exhaustive, "sparse_dot_topn": Trigrams}


@pytest.fixture(scope="module")
def task():
    return make_task(with_folded(world_cities()), QUERIES)


@pytest.fixture(scope="module")
def gazetteer(task):
    return task.gazetteer()


@pytest.mark.parametrize(
    ("tool", "peer"), [(tool, peer) for peer in PEERS for tool in ("topomatch", peer)]
)
def test_search(benchmark, task, gazetteer, tool, peer):
    benchmark.group = f"search, {QUERIES:,} queries, k = 10, beside {peer}"
    if tool == "topomatch":
        names = task.queries["name"].to_list()
        benchmark.pedantic(lambda: gazetteer.search(names, 10).ids, rounds=3)
    else:
        benchmark.pedantic(
            PEERS[peer](task).search, (task.queries["folded"].to_list(), 10), rounds=2
        )


@pytest.mark.parametrize("tool", ["topomatch", "TfidfVectorizer"])
def test_build(benchmark, task, tool):
    benchmark.group = "index 1.2 million names"
    benchmark.pedantic(task.gazetteer if tool == "topomatch" else lambda: Trigrams(task), rounds=1)


@pytest.mark.parametrize("tool", ["topomatch"])
def test_open(benchmark, gazetteer, tmp_path, tool):
    benchmark.group = "open that index"
    gazetteer.save(tmp_path / "world.index")
    benchmark.pedantic(tm.Gazetteer.load, (tmp_path / "world.index",), rounds=5)
