import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from made_up_pairs import labelled_pairs

import topomatch as tm
from topomatch import adapting, training
from topomatch.ensembles import trees
from topomatch.labels import parse_labels
from topomatch.model import default_model

A, B, LABELS = labelled_pairs(400)


def train(learner, features="paper", **options):
    # Boosting on from the bundled model takes small steps, so it needs all its trees.
    keeps_defaults = learner == "svm" or (learner, features) == ("xgboost", "full")
    small = {} if keeps_defaults else {"n_estimators": 45}
    return tm.train(A, B, LABELS, learner, features, settings=small, threads=1, **options)


@pytest.mark.parametrize("features", ["paper", "full", ["das", "jaro"]])
@pytest.mark.parametrize("learner", training.LEARNERS)
def test_each_learner_learns(learner, features):
    steps = []
    model = train(learner, features, progress=lambda *step: steps.append(step))
    a, b, labels = labelled_pairs(1000, seed=1)
    scores = model.score(a, b)
    assert ((scores >= 0.5) == labels).mean() > 0.8
    np.testing.assert_array_equal(scores, model.score(b, a))
    assert len(steps) > 1 and steps == sorted(steps) and steps[-1][0] == steps[-1][1]


@pytest.mark.parametrize("learner", training.LEARNERS)
def test_the_seed_decides_the_model(learner):
    first, again, other = (train(learner, seed=seed).score(A, B[::-1]) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_the_svm_is_calibrated():
    model = tm.train(*labelled_pairs(2000), "svm", "paper")
    a, b, labels = labelled_pairs(4000, seed=1)
    scores = model.score(a, b)
    for rows in (scores < 0.5, scores >= 0.5):
        assert scores[rows].mean() == pytest.approx(labels[rows].mean(), abs=0.03)


def test_the_default_boosts_on_from_the_bundled_model():
    labels = tm.score(A, B) >= 0.5
    model = tm.train(A, B, labels, settings={"n_estimators": 2, "learning_rate": 1e-6})
    assert len(model.ensemble.sizes) == len(default_model().ensemble.sizes) + 2
    np.testing.assert_allclose(model.score(A, B), tm.score(A, B), atol=0.02)


def with_other_conventions(count, seed):
    """Pairs in which a long first name always matches, which the bundled model cannot know."""
    a, b, labels = labelled_pairs(count, seed=seed)
    lengths = np.array([*map(len, a)])
    return a, b, np.asarray(labels) | (lengths > np.median(lengths))


def test_a_few_hundred_pairs_teach_other_conventions():
    model = tm.train(*with_other_conventions(400, 0))
    a, b, labels = with_other_conventions(1000, 1)
    bundled, trained = (
        ((score(a, b) >= 0.5) == labels).mean() for score in (tm.score, model.score)
    )
    assert bundled < adapting.GOOD_ACCURACY and trained > bundled + 0.03
    assert (model.score(a, a) > 0.9).all()


def test_random_pairs_keep_unrelated_names_apart(monkeypatch):
    # As in the paper's data, nearly all unlike names are renamings.
    a, b, labels = labelled_pairs(1000)
    labels = np.asarray(labels) | (tm.score(a, b) < 0.02)

    def called_a_match():
        return (tm.train(a, b, labels).score(a, b[::-1]) >= 0.5).mean()

    with_random_pairs = called_a_match()
    monkeypatch.setattr(adapting, "UNRELATED_SHARE", 0)
    assert with_random_pairs < called_a_match() - 0.05


def test_one_name_against_a_column():
    labels = np.arange(len(B)) % 2 == 0
    found, expected = (tm.train(a, B, labels).score(A, B) for a in ("Oslo", ["Oslo"] * len(B)))
    np.testing.assert_array_equal(found, expected)


def test_a_forest_stays_within_the_size_limit(monkeypatch):
    monkeypatch.setattr(trees, "MAX_NODES", 3000)
    assert len(train("extra_trees").ensemble.features) <= 3000


def test_pairs_without_a_name_are_left_out(caplog):
    extra = [*A, None, "Oslo"], [*B, "Oslo", "?"], [*LABELS, True, False]
    found = tm.train(*extra, "svm", "paper").score(A, B)
    np.testing.assert_array_equal(found, train("svm").score(A, B))
    assert "left out 2 of 402 pairs" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((A, B, [1] * 400), "one class only: all 400 pairs are matches"),
        ((A[:10], B[:10], LABELS[:10]), "too few pairs: at least 20"),
        (([], [], []), "too few pairs"),
        ((A, B, [1] * 398 + [0, 0]), r"5 of each kind \(found: matches 398, non-matches 2"),
        ((A, B, LABELS[1:]), "400 pairs but 399 labels"),
        ((A, B, [*LABELS[1:], "maybe"]), "label 'maybe' in row 399"),
        ((A, B, LABELS, "forest"), "unknown learner 'forest'; choose from xgboost"),
        ((A, B, LABELS, "svm", "papr"), "features must be"),
        ((A, B, LABELS, "svm", ["jarro"]), "jarro"),
        ((A, B, LABELS, "svm", []), "at least one metric"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        tm.train(*arguments)


@pytest.mark.parametrize(
    "values",
    [[True, False], [1, 0], [1.0, 0.0], [1, -1], ["TRUE", " false"], ["Yes", "N"], ["1", "0"]],
)
@pytest.mark.parametrize("column", [list, np.array, pd.Series, pl.Series, pa.array])
def test_spellings_of_labels(column, values):
    assert parse_labels(column(values)).tolist() == [True, False]


@pytest.mark.parametrize("bad", [None, np.nan, 0.5, 2, -1])
@pytest.mark.parametrize("column", [list, pd.Series, pl.Series, pa.array])
def test_unreadable_labels(column, bad):
    with pytest.raises(ValueError, match="in row 2"):
        parse_labels(column([1.0, 0.0, bad]))


def test_held_out_rows_keep_the_classes_in_proportion():
    labels = np.arange(1000) < 100
    mask = training.held_out(labels, 0.2)
    assert (mask.sum(), labels[mask].sum()) == (200, 20)
