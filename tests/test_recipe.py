import numpy as np
import polars as pl
import pytest

from topomatch.full import bundled_features
from topomatch.gazetteers import world_cities
from topomatch.recipe import build, vocabulary


@pytest.fixture(scope="module")
def cities():
    return world_cities(15000).filter(pl.col("id") // 100 % 12 == 0)


def test_places_for_evaluation_are_never_used(cities):
    endings = build.TABLE_ENDINGS + build.TREE_ENDINGS + build.VALIDATION_ENDINGS
    assert sorted(endings) == [ending for ending in range(100) if ending % 10]
    assert (build.load_names(bundled_features().folder, cities)["id"] % 10).min() == 1


def test_a_small_rebuild_learns_and_repeats(cities):
    first, second = (build.build(cities, scale=0.012) for _ in range(2))
    a, b = ["Москва", "Ward 1", "Lake Baikal", "Oslo"], ["Moscow", "Ward 2", "Baykal", "Nairobi"]
    np.testing.assert_array_equal(first.score(a, b), second.score(a, b))
    assert first.score("Lake Baikal", "Ozero Baykal") > 0.5 > first.score("Oslo", "Nairobi")


def test_a_word_that_often_replaces_a_seed_takes_its_sense():
    seeds = {"lake": frozenset(["lake"])}
    places = [{f"lake {name}", f"leyk {name}"} for name in ("erie", "mead", "tahoe", "eyre")]
    places += [{"lake placid", "village placid"}]
    assert vocabulary.learn_equivalents(places, seeds) == {"leyk": seeds["lake"]}
