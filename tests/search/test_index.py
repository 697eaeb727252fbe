"""The index kernels against slow, obvious versions."""

import math
import random
from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import pytest

import topomatch as tm
from topomatch._kernels import index_build, index_search
from topomatch.search import alphabet, index
from topomatch.search.alphabet import SYMBOLS
from topomatch.search.groups import Groups, stable_order

SOUND = {letter: at + 1 for at, group in enumerate(alphabet.SOUNDS) for letter in group}
LIKE = {letter: group[0] for group in alphabet.LIKENESSES for letter in group}
WEIGHT = {letter: weight for weight, group in alphabet.WEIGHTS.items() for letter in group}
GAIN = {
    (SYMBOLS[x], SYMBOLS[y]): gain
    for gain, groups in alphabet.GAINS.items()
    for group in groups.split()
    for x in group
    for y in group
} | {(SYMBOLS[letter],) * 2: weight for letter, weight in WEIGHT.items()}


def features(name):
    text = name.replace(" ", "")
    sounds = [sound for sound, _ in groupby(SOUND[c] for c in text if c in SOUND)]
    likes = [ord(c) if c.isdigit() else SYMBOLS[LIKE.get(c, c)] for c in text]
    pairs = [(x, y) for x, y in pairwise([0, *likes]) if x != y or y >= ord("0")]
    return (
        {SYMBOLS[c] for c in text}
        | {32 + 10 * x + y for x, y in pairwise([0, *sounds, 0])}
        | {132 + ((x * 256 + y) * 0x9E3779B1 % 2**32 * 252 >> 32) for x, y in pairs}
    )


def weighted_letters(name, common):
    words, letters, last, end, after_rare = name.split(), [], " ", -1, False
    for word in words:
        end += len(word) + 1
        if word in common and not common.issuperset(words):
            share = 4 / 8
        else:
            share, after_rare = (6 / 8 if after_rare else 1), after_rare or end > 3
        for c in word:
            is_faint = (c == last and c.isalpha()) or (c == "h" and last in SOUND)
            letters.append((SYMBOLS[c], math.ceil((2 if is_faint else WEIGHT[c]) * share)))
            last = c
    return letters[:32]


def first_score(query, key):
    return len(query & key) * ((255 << 20) // (10 * len(query) + 6 * len(key) + 1)) >> 16


def second_score(query, key):
    best = [0] * (len(key) + 1)
    for x, x_weight in query:
        row = [0]
        for j, (y, y_weight) in enumerate(key):
            gain = min(GAIN.get((x, y), 0), x_weight, y_weight)
            row.append(max(row[-1], best[j + 1], best[j] + gain))
        best = row
    return 6 * 256 * best[-1] // (sum(weight for _, weight in query + key) + 1)


def shortlist(gazetteer, queries, keys, size):
    built, texts = gazetteer._index, index_build.encode(queries)
    found = built.searcher.shortlist(index_search.Queries(texts, texts), keys, size, size, 2)
    return built.names(found[0][:, :, 0]).tolist()


@pytest.mark.parametrize("most_words", [2, 8])
def test_the_shortlist_is_in_order_of_the_reference_score(invent, most_words):
    names = sorted(set(invent(150, most_words=most_words)))
    counts = Counter(word for name in names if " " in name for word in name.split())
    common = {word for word, count in counts.items() if count >= 8}
    queries = [name for name in invent(20, 1, most_words) if name not in names]
    for query, found in zip(
        queries, shortlist(tm.Gazetteer(names), queries, 200, len(names)), strict=True
    ):
        assert sorted(found) == names
        scores = [
            min(255, first_score(features(query), features(name)))
            + second_score(weighted_letters(query, common), weighted_letters(name, common))
            for name in found
        ]
        assert scores == sorted(scores, reverse=True)


def test_the_scan_keeps_the_keys_that_share_most_features(invent):
    names = sorted(set(invent(20_000, most_words=4)))
    known = {name: features(name) for name in names}
    queries = [name for name in invent(16, 1, 5) if name not in known]
    for query, found in zip(queries, shortlist(tm.Gazetteer(names), queries, 24, 24), strict=True):
        own = features(query)
        scores = {name: first_score(own, theirs) for name, theirs in known.items()}
        assert sorted(map(scores.get, found)) == sorted(scores.values())[-24:]


@pytest.mark.parametrize("top_bits", [0, 3, 50])
def test_stable_order(top_bits):
    rng = np.random.default_rng(0)
    values = rng.integers(2**top_bits, size=3000, dtype=np.uint64) << (63 - top_bits)
    values |= rng.integers(20, size=3000, dtype=np.uint64)
    assert stable_order(values).tolist() == np.argsort(values, kind="stable").tolist()


def test_steps_and_threads_do_not_change_the_index(invent, monkeypatch):
    names = [*invent(15_000, most_words=4), None, "ع", "Омск"]
    whole = tm.Gazetteer(names, threads=1)._index.arrays
    monkeypatch.setattr(index, "NAMES_AT_ONCE", 777)
    monkeypatch.setattr(index, "TILES_AT_ONCE", 3)
    for name, array in tm.Gazetteer(names, threads=2)._index.arrays.items():
        np.testing.assert_array_equal(array, whole[name])


def great_circle_km(a, b):
    (north_a, east_a), (north_b, east_b) = np.radians([a, b])
    haversine = (
        math.sin((north_a - north_b) / 2) ** 2
        + math.cos(north_a) * math.cos(north_b) * math.sin((east_a - east_b) / 2) ** 2
    )
    return 2 * 6371.0088 * math.asin(math.sqrt(haversine))


@pytest.mark.parametrize("seed", range(4))
def test_with_room_for_every_name_a_search_is_exhaustive(invent, seed):
    rng = random.Random(seed)
    pool = invent(120, seed)

    def column(count, values):
        return [rng.choice(values) for _ in range(count)]

    def points(count):
        return [(rng.uniform(-90, 90), rng.uniform(-180, 180)) for _ in range(count)]

    names, ids, weights = column(300, pool), column(300, range(90)), column(300, range(4))
    kinds, zones, spots = column(300, ["a", "b", None]), column(300, [1, 2, 3]), points(300)
    latitudes, longitudes = zip(*spots, strict=True)
    columns = {"kind": kinds, "zone": zones, "lat": latitudes, "lon": longitudes}
    queries, centres = column(60, pool + invent(60, 9)), points(60)
    kind, zone = column(60, ["a", "b", "c", None]), column(60, [1, 2, None])
    reach = column(60, [2000, 9000, 30_000, None])
    found = tm.Gazetteer(names, ids, columns=columns, weights=weights).search(
        queries,
        7,
        where={"kind": kind, "zone": zone},
        near=tuple(zip(*centres, strict=True)),
        within_km=reach,
        metric="levenshtein",
    )
    for q, query in enumerate(queries):
        scores = tm.similarity(query, names, "levenshtein")
        best = {}
        for row in sorted(range(300), key=lambda row: (-scores[row], -weights[row], row)):
            if (
                kind[q] in (None, kinds[row])
                and zone[q] in (None, zones[row])
                and great_circle_km(centres[q], spots[row]) <= (reach[q] or math.inf)
            ):
                best.setdefault(ids[row], row)
        rows = list(best.values())[:7]
        padding = 7 - len(rows)
        assert found.rows[q].tolist() == rows + [-1] * padding
        assert found.ids[q].tolist() == [ids[row] for row in rows] + [None] * padding
        assert found.names[q].tolist() == [names[row] for row in rows] + [None] * padding
        np.testing.assert_array_equal(found.scores[q], [*scores[rows], *[np.nan] * padding])


def test_groups_split_in_the_order_of_their_first_members():
    parts, firsts = Groups.of(np.array([2, 1, 2, 3, 2, 1])).split(np.array([9, 5, 7, 0, 9, 5]))
    assert parts.members.tolist() == [1, 5, 0, 4, 2, 3]
    assert (parts.starts.tolist(), firsts.tolist()) == ([0, 2, 4, 5, 6], [0, 1, 3, 4])
