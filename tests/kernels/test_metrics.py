import json
import random
import sys

import made_up
import numpy as np
import pytest
import reference
from rapidfuzz import process
from rapidfuzz.distance import OSA, Jaro, JaroWinkler, Levenshtein

import topomatch as tm

QUICK_METRICS = [name for name in tm.METRICS if name != "permuted_jaro_winkler"]
EDGE_LENGTHS = [*range(13, 18), *range(29, 34), *range(46, 50), *range(61, 67), 127, 128, 129]


def by_every_route(a, b, metric):
    """The scores, after checking that each way of asking gives the same bits."""
    scores = tm.similarity(a, b, metric)
    together = tm.features(a, b, [*QUICK_METRICS, metric], dtype=np.float64)[:, -1]
    alone = [getattr(tm.metrics, metric)(x, y) for x, y in zip(a, b, strict=True)]
    for other in together, alone, tm.similarity(b, a, metric):
        np.testing.assert_array_equal(other, scores)
    return scores


def assert_as_reference(a, b, metric):
    expected = [reference.similarity(x, y, metric) for x, y in zip(a, b, strict=True)]
    np.testing.assert_allclose(by_every_route(a, b, metric), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("metric", QUICK_METRICS)
@pytest.mark.parametrize(
    ("count", "lengths"),
    [(1500, range(13)), (120, EDGE_LENGTHS), (4, [255, 256, 257])],
    ids=["short", "word edges", "long"],
)
def test_random_names(metric, count, lengths):
    assert_as_reference(*made_up.pairs(1, count, lengths), metric)


@pytest.mark.parametrize("metric", QUICK_METRICS)
def test_names_at_the_length_limit(metric):
    rng = random.Random(2)
    name = made_up.name(rng, 1024, "abcdefghijklmnoЖ ")
    assert_as_reference([name, name], [name[300:] + name[:300], "ab"], metric)


def test_permuted_jaro_winkler_on_short_names():
    assert_as_reference(*made_up.pairs(3, 600, range(9)), "permuted_jaro_winkler")


def assert_best_of_every_order(a, b):
    expected = [
        tm.similarity_matrix(
            reference.token_orders(x.split()),
            reference.token_orders(y.split()),
            "jaro_winkler",
            dtype=np.float64,
        ).max()
        for x, y in zip(a, b, strict=True)
    ]
    np.testing.assert_allclose(by_every_route(a, b, "permuted_jaro_winkler"), expected, atol=1e-12)


@pytest.mark.parametrize(("count", "longest_token"), [(400, 4), (150, 11), (30, 40)])
def test_permuted_jaro_winkler_on_many_tokens(count, longest_token):
    rng = random.Random(4)
    a, b = [], []
    for _ in range(count):
        letters = rng.choice(["ab", "abcde", "aeinghuxyz", "abcdefghijklmnopqrst", "ab𠮷"])
        words = [made_up.name(rng, rng.randint(1, longest_token), letters) for _ in range(12)]
        a.append(" ".join(rng.choices(words, k=rng.randint(3, 7))))
        b.append(" ".join(rng.choices(words, k=rng.randint(1, 6))))
    assert_best_of_every_order(a, b)


@pytest.mark.parametrize("letters", ["a", "ab", "abcdefghijklmnop"])
def test_permuted_jaro_winkler_where_counts_and_tables_fill_up(letters):
    rng = random.Random(6)

    def name(length, tokens):
        chars = rng.choices(letters, k=length)
        for space in rng.sample(range(1, length - 1, 2), tokens - 1):
            chars[space] = " "
        return "".join(chars)

    lengths = [15, 16, 17, 31, 32, 33, 63, 64, 65, 253, 254, 255, 256]
    assert_best_of_every_order([name(n, 5) for n in lengths], [name(n, 3) for n in lengths])


@pytest.mark.parametrize(
    ("metric", "peer"),
    [
        ("damerau_levenshtein", OSA),
        ("levenshtein", Levenshtein),
        ("jaro", Jaro),
        ("jaro_winkler", JaroWinkler),
    ],
)
def test_same_values_as_rapidfuzz(metric, peer):
    a, b = made_up.pairs(5, 10_000, [*range(70), *range(20), 300, 1024])
    expected = process.cpdist(a, b, scorer=peer.normalized_similarity, dtype=np.float64)
    # On the gate, the last bit decides the bonus, and RapidFuzz's versions differ in it.
    for row in np.flatnonzero(abs(expected - 0.7) < 1e-15):
        expected[row] = reference.similarity(a[row], b[row], metric)
    np.testing.assert_allclose(tm.similarity(a, b, metric), expected, rtol=0, atol=3e-16)


@pytest.mark.parametrize("metric", ["damerau_levenshtein", "levenshtein", "jaro", "jaro_winkler"])
def test_rounding_follows_the_definition_to_the_bit(metric):
    a, b = made_up.pairs(5, 600, [*range(14), 33, 65])
    expected = [reference.similarity(x, y, metric) for x, y in zip(a, b, strict=True)]
    assert tm.similarity(a, b, metric).tolist() == expected


@pytest.mark.parametrize("metric", tm.METRICS)
def test_independent_values(shared, metric):
    with open(shared / "cases/metric-values.jsonl", encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    a, b, expected = ([case[key] for case in cases] for key in ("a", "b", metric))
    np.testing.assert_allclose(by_every_route(a, b, metric), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("metric", tm.METRICS)
def test_missing_empty_and_blank_names(metric):
    a = [None, "", "Oslo", "", " ", " ", "a", "\ud800", "-", "Omsk", "𠮷田", "a\0b"]
    b = [None, "", "Oslo", "a  b", " ", "  ", "b", "\ud800x", "--", "Омск", "吉田", "a\0"]
    assert_as_reference(a, b, metric)


@pytest.mark.parametrize("metric", ["davis_de_salles", "das_word", "jaccard_tokens"])
def test_every_code_point_with_a_special_meaning(metric):
    chars = [chr(c) for c in range(sys.maxunicode + 1)]
    chars = [
        c for c in chars if c.isspace() or ((c.isprintable() and not c.isalpha()) or c.islower())
    ]
    chars += [c.upper()[0] for c in chars if c.islower()] + list("가각힣ஔ豈")
    a = [f"{c} x{c}y" for c in chars]
    b = [f"{reference._lower(c)}z x y" for c in chars]
    expected = [reference.similarity(x, y, metric) for x, y in zip(a, b, strict=True)]
    np.testing.assert_allclose(tm.similarity(a, b, metric), expected, rtol=0, atol=1e-12)


def test_davis_when_every_letter_expands_to_the_whole_other_name():
    word = "a" + "각" * 1023
    letters, joined = 1 + 3 * 1023, 512 * (2 + 3 * 1023) - 1
    jaro = (letters / joined + 2) / 3
    scores = tm.similarity(["A " * 512] * 3, word, "davis_de_salles")
    np.testing.assert_allclose(scores, (1 + jaro) / 2)


def test_known_values():
    assert tm.metrics.jaro_winkler("Brest", "Bremen") == pytest.approx(0.79)
    assert tm.metrics.damerau_levenshtein("Riga", "Rgxia") == pytest.approx(1 - 3 / 5)
    assert tm.metrics.das_word("KNIGHT", "NIGHT") == pytest.approx(5 / 6)
    assert tm.metrics.davis_de_salles("S. Paulo", "São Paulo") == 1


@pytest.mark.parametrize("metric", ["das_word", "das_name", "das"])
@pytest.mark.parametrize(("k", "t"), [(0, 0), (0.5, 0.61), (1, 1)])
def test_das_parameters(metric, k, t):
    a, b = made_up.pairs(6, 200, range(20))
    expected = [reference.similarity(x, y, metric, k=k, t=t) for x, y in zip(a, b, strict=True)]
    np.testing.assert_allclose(tm.similarity(a, b, metric, k=k, t=t), expected, atol=1e-12)
    assert getattr(tm.metrics, metric)(a[0], b[0], k=k, t=t) == pytest.approx(expected[0])


def test_features_are_float32_in_the_order_asked():
    names = ["das", "jaro", "das"]
    matrix = tm.features(["Lisboa"], ["Lisbonne"], names)
    assert matrix.dtype == np.float32
    assert matrix.tolist() == [[np.float32(tm.similarity("Lisboa", "Lisbonne", n)) for n in names]]
    assert tm.features([], []).shape == (0, 13)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "jarro"}, "unknown metric 'jarro'.*jaro_winkler"),
        ({"metric": "das", "t": 20.2}, "t must be between 0 and 1"),
        ({"metric": "jaro", "k": 0.5}, "belong to the DAS metrics"),
        ({"threads": 0}, "threads must be 1 or more"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        tm.similarity(["a"], ["b"], **options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_features_of_one_pair_are_a_row_of_the_matrix(dtype):
    a, b = made_up.pairs(5, 40, range(20))
    rows = [tm.features(x, y, tm.METRICS, dtype=dtype) for x, y in zip(a, b, strict=True)]
    matrix = tm.features(a, b, tm.METRICS, dtype=dtype)
    np.testing.assert_array_equal(np.vstack(rows), matrix, strict=True)
