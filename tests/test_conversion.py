import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from topomatch import Model

NAMES = ["jaro", "levenshtein", "das", "dice_bigrams"]
RANDOM = np.random.default_rng(0)
X = RANDOM.random((600, 4)).round(2).astype(np.float32)
Y = X[:, 0] + X[:, 1] * X[:, 2] + RANDOM.normal(0, 0.2, 600) > 0.9


def boosted(**settings):
    return XGBClassifier(**{"n_estimators": 30, "n_jobs": 1} | settings)


def assert_agrees(estimator, rows=X, column=1):
    found = Model.from_estimator(estimator, NAMES).score_features(rows)
    np.testing.assert_allclose(found, estimator.predict_proba(rows)[:, column], rtol=0, atol=2e-6)


@pytest.mark.parametrize(
    "estimator",
    [
        boosted(),
        boosted(base_score=0.1),
        boosted(tree_method="exact", gamma=1),  # leaves pruned nodes in the saved trees
        boosted(grow_policy="lossguide", max_depth=0, max_leaves=60, min_child_weight=0),
        boosted(num_parallel_tree=3, subsample=0.5, scale_pos_weight=3),
        boosted(gamma=1e9),  # no splits at all
        RandomForestClassifier(20, class_weight="balanced", random_state=0),
        RandomForestClassifier(20, max_depth=5, random_state=0),
        ExtraTreesClassifier(20, max_leaf_nodes=50, random_state=0),
        DecisionTreeClassifier(random_state=0),
        LogisticRegression(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_probabilities_agree(estimator):
    assert_agrees(estimator.fit(X, Y), np.vstack([X, RANDOM.random((600, 4), np.float32)]))


def test_a_value_on_a_threshold_goes_the_trainers_way():
    rows = np.repeat(np.float32([[0.25] * 4, [0.75] * 4]), 20, axis=0)
    labels = rows[:, 0] > 0.5
    for estimator, threshold, side in [
        (boosted(), 0.75, True),
        (DecisionTreeClassifier(), 0.5, False),
    ]:
        model = Model.from_estimator(estimator.fit(rows, labels), NAMES)
        on = np.full((1, 4), threshold, np.float32)
        around = np.vstack([np.nextafter(on, 0), on, np.nextafter(on, 1)])
        assert (model.score_features(around) > 0.5).tolist() == [False, side, True]
        assert_agrees(estimator, around)


def test_a_double_threshold_between_two_floats():
    tree = DecisionTreeClassifier(random_state=0).fit(X, Y)
    on = np.repeat(tree.tree_.threshold.astype(np.float32)[:, None], 4, axis=1)
    assert (on[:, 0] > tree.tree_.threshold).any()
    assert_agrees(tree, on)


def test_early_stopping_and_a_bare_booster():
    estimator = boosted(n_estimators=200, early_stopping_rounds=5)
    estimator.fit(X[:300], Y[:300], eval_set=[(X[300:], Y[300:])], verbose=False)
    assert_agrees(estimator)
    booster = estimator.get_booster()
    model = Model.from_estimator(booster, NAMES)
    assert len(model.ensemble.sizes) == estimator.best_iteration + 6
    np.testing.assert_allclose(
        model.score_features(X), booster.predict(xgboost.DMatrix(X)), atol=2e-6
    )


@pytest.mark.parametrize("svm", [LinearSVC(), LinearSVC(fit_intercept=False), SVC(kernel="linear")])
def test_an_svm_keeps_its_decisions(svm):
    model = Model.from_estimator(svm.fit(X, Y), NAMES)
    np.testing.assert_allclose(model.margins(X), svm.decision_function(X), atol=1e-6)
    np.testing.assert_array_equal(model.score_features(X) > 0.5, svm.predict(X))


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier(max_depth=3), LogisticRegression()])
def test_the_matching_class_may_sort_first(estimator):
    assert_agrees(estimator.fit(X, np.where(Y, "match", "non-match")), column=0)


def test_rounding_moves_scores_little():
    model = Model.from_estimator(boosted(n_estimators=200, learning_rate=0.1).fit(X, Y), NAMES)
    rounded = model.rounded()
    assert 0 < np.abs(rounded.score_features(X) - model.score_features(X)).max() < 0.01
    assert (rounded.ensemble.leaves < 256).mean() > 0.75


@pytest.mark.parametrize(
    ("estimator", "labels", "message"),
    [
        (GradientBoostingClassifier(n_estimators=2), Y, "cannot convert a GradientBoosting"),
        (RandomForestRegressor(2), Y, "cannot convert a RandomForestRegressor"),
        (SVC(), Y, "kernel 'rbf'"),
        (RandomForestClassifier(2), np.arange(600) % 3, "two classes"),
        (RandomForestClassifier(2), np.column_stack([Y, Y]), "one output"),
        (RandomForestClassifier(2), np.ones(600), "two classes"),
        (RandomForestClassifier(2), Y + 1, r"which of the classes \[1, 2\]"),
        (boosted(), np.arange(600) % 3, "multi:softprob"),
        (boosted(), np.column_stack([Y, Y]), "one output"),
        (boosted(objective="binary:hinge"), Y, "binary:hinge"),
        (boosted(booster="gblinear"), Y, "gblinear"),
        (boosted(booster="dart", rate_drop=0.3), Y, "dart"),
        (boosted(missing=0.0), Y, "reads 0.0 as missing"),
        (xgboost.XGBRegressor(n_estimators=2, n_jobs=1), Y, "reg:squarederror"),
    ],
)
def test_refusals(estimator, labels, message):
    estimator.fit(X, labels)
    with pytest.raises((ValueError, TypeError), match=message):
        Model.from_estimator(estimator, NAMES)


def test_unfitted_and_misnamed_estimators_are_refused():
    for estimator in (boosted(), RandomForestClassifier(), LinearSVC()):
        with pytest.raises(ValueError, match="not fitted"):
            Model.from_estimator(estimator, NAMES)
    frame = pd.DataFrame(X, columns=NAMES)
    for estimator in (boosted().fit(frame, Y), LinearSVC().fit(frame, Y)):
        assert Model.from_estimator(estimator, NAMES).features.names == tuple(NAMES)
        with pytest.raises(ValueError, match="4 features, but 13 are named"):
            Model.from_estimator(estimator)
        with pytest.raises(ValueError, match="another order"):
            Model.from_estimator(estimator, NAMES[::-1])
    frame["das"] = pd.Categorical(Y.astype(int))
    with pytest.raises(ValueError, match="categorical"):
        Model.from_estimator(boosted(enable_categorical=True).fit(frame, Y), NAMES)


def test_an_estimator_that_predicts_otherwise_is_refused():
    class Shifted(RandomForestClassifier):
        def predict_proba(self, rows):
            return super().predict_proba(rows) + 1e-4

    with pytest.raises(ValueError, match=r"differs from it by 0\.0001"):
        Model.from_estimator(Shifted(3).fit(X, Y), NAMES)
