"""The compiled ensembles beside their trainers' own prediction, on all cores."""

from functools import cache

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

import topomatch as tm
from topomatch.gazetteers import world_cities
from topomatch.pairs import make_pairs

THREADS = tm.engine.resolve_threads(None)
SCORED_PAIRS = 500_000


def boosted(count, depth):
    return XGBClassifier(n_estimators=count, max_depth=depth, learning_rate=0.1, n_jobs=THREADS)


# The estimator, the rows that it is fitted on, and the most rows that it is timed on.
ESTIMATORS = {
    "400 boosted trees of depth 6": (boosted(400, 6), 200_000, 500_000),
    "3,000 boosted trees of depth 3": (boosted(3000, 3), 20_000, 100_000),
    "200 boosted trees of depth 10": (boosted(200, 10), 200_000, 200_000),
    "random forest of 600": (RandomForestClassifier(600, n_jobs=THREADS), 20_000, 50_000),
    "600 extra trees": (ExtraTreesClassifier(600, n_jobs=THREADS), 20_000, 50_000),
    "linear SVM": (LinearSVC(), 20_000, 500_000),
}


@cache
def features_and_labels():
    pairs = make_pairs(world_cities(), 200_000 + SCORED_PAIRS)
    return tm.features(pairs["name_a"], pairs["name_b"]), pairs["label"].to_numpy()


@cache
def predictors(name):
    estimator, rows, _ = ESTIMATORS[name]
    matrix, labels = features_and_labels()
    estimator.set_params(random_state=0).fit(matrix[:rows], labels[:rows])
    if isinstance(estimator, XGBClassifier):
        peer = estimator.get_booster().inplace_predict
    else:
        peer = getattr(estimator, "predict_proba", None) or estimator.decision_function
    return {"topomatch": tm.Model.from_estimator(estimator).score_features, "trainer": peer}


@pytest.mark.parametrize("tool", ["topomatch", "trainer"])
@pytest.mark.parametrize("rows", [1, 100, None], ids=["1", "100", "many"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_prediction(benchmark, name, rows, tool):
    rows = rows or ESTIMATORS[name][2]
    matrix = np.ascontiguousarray(features_and_labels()[0][-rows:])
    benchmark.group = f"{name}, {rows:,} rows"
    rounds = 3 if rows > 100 else 15
    scores = benchmark.pedantic(predictors(name)[tool], (matrix,), rounds=rounds, warmup_rounds=1)
    assert len(scores) == rows
