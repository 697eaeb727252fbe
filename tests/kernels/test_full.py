import pickle
import random
import unicodedata

import made_up
import numpy as np
import pytest
import reference_full
import sense

import topomatch as tm
from topomatch.full import FullFeatures, bundled_features
from topomatch.model import default_model

WORDS = (
    "Lake Ozero озеро Mount North Nord Sur del la e i St Saint Upper Lower II 2 12 007 3rd A "
    "Ban Nong บ้านหนอง da pu chuan shan cun xi 大浦川 山 東京 Tokyo Oura gawa ヶ さっぽろ 경상북도 "
    "Oberhausen Unterhausen vatnet Storvatnet Baikal Baykal Москва دمشق Dimashq पटना Ь - ."
)


def worded_pairs(seed, count):
    rng, words = random.Random(seed), WORDS.split()

    def name():
        return rng.choice([" ", " ", "-", ""]).join(rng.choices(words, k=rng.randint(1, 6)))

    a = [name() for _ in range(count)]
    return a, [made_up.misspelt(rng, x, "aeks ") if rng.random() < 0.4 else name() for x in a]


def varied_pairs():
    known = sense.read(sense.DEVELOPMENT)
    a, b = known["a"].to_list(), known["b"].to_list()
    lengths = [0, 1, 2, 5, 15, 16, 17, 31, 32, 33, 48, 49, 62, 63]
    for more_a, more_b in (worded_pairs(1, 700), made_up.pairs(2, 250, lengths)):
        a, b = a + more_a, b + more_b
    return a, b


def test_features_equal_the_reference():
    model, tables = default_model(), bundled_features().tables
    folding = reference_full.Folding(tables)
    a, b = varied_pairs()
    checked = []
    for x, y, row in zip(a, b, model.feature_matrix(a, b).tolist(), strict=True):
        if max(len(folding.fold(x)), len(folding.fold(y))) <= 63:
            found = dict(zip(model.features.names, row, strict=True))
            expected = reference_full.features(tables, folding, x, y)
            if expected is None:
                assert found["identical"], (x, y)
            else:
                expected = {name: float(value) for name, value in expected.items()}
                assert found == pytest.approx(expected, rel=1e-6), (x, y)
                checked.append(row)
    # Every feature but `identical` was seen to vary.
    assert np.ptp(checked, axis=0)[1:].all()


def test_the_order_of_names_and_of_rows_changes_no_bit():
    a, b = varied_pairs()
    for long_a, long_b in [made_up.pairs(3, 100, [63, 64, 65, 200, 1024])]:
        a, b = a + long_a, b + long_b
    matrix = default_model().feature_matrix(a, b)
    assert np.isfinite(matrix).all()
    np.testing.assert_array_equal(default_model().feature_matrix(b, a), matrix)
    np.testing.assert_array_equal(default_model().feature_matrix(a[::-1], b[::-1])[::-1], matrix)
    np.testing.assert_array_equal(tm.score(a, b), tm.score(b, a, threads=1))
    np.testing.assert_array_equal(tm.score(a, b)[:50], list(map(tm.score, a[:50], b)))


@pytest.mark.parametrize(
    "rewrite", [str.upper, str.lower, lambda name: unicodedata.normalize("NFD", name)]
)
def test_case_and_composition_change_no_score(rewrite):
    known = sense.read(sense.DEVELOPMENT)
    a, b = worded_pairs(4, 300)
    a, b = a + known["a"].to_list(), b + known["b"].to_list()
    np.testing.assert_array_equal(tm.score(list(map(rewrite, a)), b), tm.score(a, b))


@pytest.mark.parametrize("filler", ["Llanfair ", "쾕", "ﷺ"])
def test_a_difference_is_seen_anywhere_in_a_long_name(filler):
    text = (filler * 1000)[:1000]
    for at in (0, 495, 999):
        a, b = (f"{text[:at]} {number} {text[at:]}" for number in (11, 12))
        assert tm.score(a, b) < 0.5 < 0.95 < tm.score(a, a)


def test_features_survive_pickling():
    copy = tm.Model(pickle.loads(pickle.dumps(bundled_features())), default_model().ensemble)
    assert copy.score("Москва", "Moscow") == tm.score("Москва", "Moscow")


@pytest.mark.parametrize("name", sorted(bundled_features().tables))
def test_damaged_tables_are_refused_or_harmless(name):
    tables, rng = bundled_features().tables, np.random.default_rng(0)
    table = tables[name]
    for damaged in (table[:0], table.astype(np.float32), table[..., None]):
        with pytest.raises(ValueError, match=name):
            FullFeatures(tables | {name: damaged})
    with pytest.raises(ValueError, match=name):
        FullFeatures({key: value for key, value in tables.items() if key != name})
    noise = np.frombuffer(rng.bytes(table.nbytes), table.dtype).reshape(table.shape)
    shuffled = np.concatenate([table[:1], rng.permutation(table[1:])])
    for damaged in (noise, shuffled):
        try:
            features = FullFeatures(tables | {name: damaged})
        except ValueError:
            continue
        matrix = tm.engine.run(*varied_pairs(), features.stages())
        assert np.isfinite(matrix).all()
