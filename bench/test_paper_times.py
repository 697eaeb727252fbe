"""Every row of Tables 2 and 3 of Santos et al.: the time for 50,000 pairs."""

from functools import cache, partial

import pytest
from peers import TWELVE, Inputs, peer_call, peers_of
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

import topomatch as tm

PAIRS = 50_000
TRAINING_PAIRS = 20_000
METRIC_SECONDS = dict(
    zip(
        tm.PAPER_METRICS,
        [0.27, 0.25, 0.25, 0.27, 0.34, 87.18, 3.03, 0.81, 0.61, 2.02, 0.54, 0.56, 1.27],
        strict=True,
    )
)
# The paper's estimator, and its seconds with 13 metrics and with 12.
LEARNERS = {
    "linear SVM": (LinearSVC, 101.52, 8.78),
    "random forest": (partial(RandomForestClassifier, 600, n_jobs=-1), 131.60, 45.82),
    "extra trees": (partial(ExtraTreesClassifier, 600, n_jobs=-1), 169.83, 94.50),
    "boosted trees": (
        partial(XGBClassifier, n_estimators=3000, max_depth=3, learning_rate=0.1),
        99.05,
        9.47,
    ),
}


@pytest.fixture(scope="module")
def inputs(pairs):
    return Inputs(pairs.head(PAIRS))


@pytest.fixture(scope="module")
def fitted(pairs):
    training = pairs.tail(TRAINING_PAIRS)

    @cache
    def fit(learner, metrics):
        matrix = tm.features(training["a"], training["b"], metrics)
        return LEARNERS[learner][0](random_state=0).fit(matrix, training["label"].to_numpy())

    return fit


@pytest.mark.parametrize(
    ("metric", "tool"), [(m, tool) for m in METRIC_SECONDS for tool in ["topomatch", *peers_of(m)]]
)
def test_metric(benchmark, inputs, metric, tool):
    benchmark.group = f"Table 2: {metric}"
    benchmark.extra_info["paper_seconds"] = METRIC_SECONDS[metric]
    if tool == "topomatch":
        call = partial(tm.similarity, *inputs.lists, metric)
    else:
        call = peer_call(tool, metric, inputs)
    assert len(benchmark.pedantic(call, rounds=9)) == PAIRS


@pytest.mark.parametrize("tool", ["topomatch", "trainer, features given"])
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("table", [2, 3])
def test_learner(benchmark, inputs, fitted, table, learner, tool):
    """We go from strings to scores. No peer has the features, so the trainer is handed ours."""
    metrics = tm.PAPER_METRICS if table == 2 else TWELVE
    estimator = fitted(learner, metrics)
    benchmark.group = f"Table {table}: {learner}"
    benchmark.extra_info["paper_seconds"] = LEARNERS[learner][table - 1]
    if tool == "topomatch":
        call = partial(tm.Model.from_estimator(estimator, metrics).score, *inputs.lists)
    else:
        call = partial(estimator.predict, tm.features(*inputs.lists, metrics))
    assert len(benchmark.pedantic(call, rounds=3)) == PAIRS
