import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from made_up_pairs import labelled_pairs
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted, validate_data

import topomatch as tm
from topomatch.integrations.sklearn import NameFeatures, NameMatcher

A, B, LABELS = labelled_pairs(300)
LABELS = np.asarray(LABELS)
FRAME = pd.DataFrame({"old": A, "new": B})
FEW = ["jaro", "dice_bigrams"]


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME.astype(object),
        FRAME.to_numpy(),
        FRAME.to_numpy().astype(str),
        list(zip(A, B, strict=True)),
        pl.DataFrame({"old": A, "new": B}),
        pa.table({"old": A, "new": B}),
    ],
    ids=lambda table: type(table).__module__,
)
def test_every_kind_of_table(table):
    np.testing.assert_array_equal(NameFeatures().fit_transform(table), tm.features(A, B))
    matcher = NameMatcher(None).fit(table, LABELS)
    np.testing.assert_array_equal(matcher.predict_proba(table)[:, 1], tm.score(A, B))


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_feature_names_and_set_output(output):
    frame = FRAME.set_axis(range(1000, 1300))
    found = NameFeatures(FEW).set_output(transform=output).fit_transform(frame)
    assert list(found.columns) == FEW and type(found).__module__.startswith(output)
    assert output == "polars" or found.index.equals(frame.index)
    full = NameFeatures("full").fit(FRAME)
    assert tuple(full.get_feature_names_out()) == tm.model.default_model().features.names
    both = ColumnTransformer([("names", NameFeatures(FEW), ["old", "new"])]).fit(FRAME)
    assert list(both.get_feature_names_out()) == ["names__jaro", "names__dice_bigrams"]


def test_grid_searches():
    pipeline = make_pipeline(NameFeatures(), LogisticRegression())
    grid = {"namefeatures__features": [FEW, "paper"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(FRAME, LABELS)
    assert search.best_score_ > 0.8
    grid = {"namematcher__learner": ["svm", "xgboost"]}
    search = GridSearchCV(
        make_pipeline(NameMatcher(features=FEW)), grid, cv=2, scoring="roc_auc", error_score="raise"
    )
    assert search.fit(FRAME, LABELS).best_score_ > 0.8


def test_the_classifier_is_train_and_survives_pickling():
    matcher = NameMatcher(settings={"n_estimators": 5}, threshold=0.9, random_state=3)
    matcher = pickle.loads(pickle.dumps(clone(matcher).fit(FRAME, LABELS)))
    scores = tm.train(A, B, LABELS, settings={"n_estimators": 5}, seed=3).score(A, B)
    np.testing.assert_array_equal(matcher.predict_proba(FRAME), np.c_[1 - scores, scores])
    np.testing.assert_array_equal(matcher.predict(FRAME), scores >= 0.9)


@pytest.mark.parametrize(
    ("match", "other"), [(1, -1), ("match", "no match"), ("dup", "unique"), (2, 1), (1, 2)]
)
def test_the_class_that_means_a_match(match, other):
    matcher = NameMatcher(None).fit(FRAME, np.where(LABELS, match, other))
    pairs = pd.DataFrame(
        {"old": ["Oslo", "Oslo", None, "?"], "new": ["Oslo", "Quito", "Oslo", "?"]}
    )
    assert matcher.match_class_ == match
    assert list(matcher.predict(pairs)) == [match, other, other, other]
    probabilities = matcher.predict_proba(pairs)
    assert list(matcher.classes_[probabilities.argmax(axis=1)]) == [match, other, other, other]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("estimator", [NameFeatures(), NameMatcher(None)])
def test_bad_tables(estimator):
    use = getattr(estimator, "predict", None) or estimator.transform
    with pytest.raises(NotFittedError):
        use(FRAME)
    for table in A, FRAME.assign(third=A), [("a", "b"), ("c",)]:
        with pytest.raises(ValueError, match="two columns of names"):
            estimator.fit(table, LABELS)
    estimator.fit(FRAME, LABELS)
    with pytest.raises(ValueError, match="feature names should match"):
        use(FRAME.rename(columns={"old": "older"}))
    with pytest.raises(TypeError, match="row 0 of b is not text"):
        use(FRAME.assign(new=7))


class OnNumbers:
    """Spells out the rows of numbers that scikit-learn's checks use, as names."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        if tags.classifier_tags:
            tags.classifier_tags.poor_score = True
        return tags

    def _names(self, X, reset=False):
        if not reset:
            check_is_fitted(self)
        rows = validate_data(self, X, reset=reset, ensure_all_finite=False)
        return [f"{x:.2f}" for x in rows[:, 0]], [f"{x:.2f}" for x in rows[:, -1]]


class FeaturesOnNumbers(OnNumbers, NameFeatures):
    pass


class MatcherOnNumbers(OnNumbers, NameMatcher):
    pass


@estimator_checks.parametrize_with_checks([FeaturesOnNumbers(), MatcherOnNumbers(None)])
def test_estimator_checks(estimator, check):
    check(estimator)
