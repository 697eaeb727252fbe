"""The four learners of Santos et al., fitted on a feature matrix."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from topomatch import engine
from topomatch.ensembles import Ensemble, Linear, Trees, trees
from topomatch.ensembles.convert import convert
from topomatch.extras import require

Progress = Callable[[int, int], object]
TREES_AT_A_TIME = 20
CALIBRATION_FOLDS = 5


@dataclass(frozen=True)
class Task:
    matrix: np.ndarray
    labels: np.ndarray
    names: Sequence[str]
    seed: int
    threads: int
    settings: Mapping[str, Any] = field(default_factory=dict)
    progress: Progress = lambda done, total: None
    # For XGBoost alone.
    monotone: Mapping[str, int] = field(default_factory=dict)
    prior: Trees | None = None


@dataclass(frozen=True)
class Fitted:
    ensemble: Ensemble
    importances: np.ndarray  # of each feature, summing to 1


def _xgboost(task: Task) -> Fitted:
    require("sklearn", "train")
    xgboost = require("xgboost", "train")
    settings = {
        "n_estimators": 400,
        "max_depth": 6,
        "learning_rate": 0.05,
        "min_child_weight": 1,
        "subsample": 0.8,
        "max_bin": 128,
        "importance_type": "total_gain",
        "random_state": task.seed,
        "n_jobs": task.threads,
        **task.settings,
    }
    if task.monotone:
        directions = tuple(task.monotone.get(name, 0) for name in task.names)
        settings.setdefault("monotone_constraints", directions)
    margins = None
    if task.prior:
        margins = engine.predict(task.matrix, task.prior.compile(margins=True), task.threads)
        settings["base_score"] = 0.5

    class Report(xgboost.callback.TrainingCallback):  # type: ignore[name-defined]
        def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            task.progress(epoch + 1, settings["n_estimators"])
            return False

    classifier = xgboost.XGBClassifier(**settings, callbacks=[Report()])
    classifier.fit(task.matrix, task.labels, base_margin=margins)
    ensemble = convert(classifier, task.names, task.threads)
    assert isinstance(ensemble, Trees)
    if task.prior:
        ensemble = task.prior.followed_by(ensemble)
    return Fitted(ensemble.rounded(), classifier.feature_importances_)


def _forest(class_name: str, task: Task) -> Fitted:
    forest = getattr(require("sklearn.ensemble", "train"), class_name)
    total = task.settings.get("n_estimators", 300)
    # A tree has under two nodes for each leaf, so this keeps the forest within the size limit.
    leaf = math.ceil(2 * len(task.labels) * max(total, 3) / trees.MAX_NODES)
    defaults = {"min_samples_leaf": leaf, "random_state": task.seed, "n_jobs": task.threads}
    classifier = forest(**{**defaults, **task.settings, "warm_start": True})
    step = max(TREES_AT_A_TIME, task.threads)
    for count in [*range(step, total, step), total]:
        classifier.set_params(n_estimators=count).fit(task.matrix, task.labels)
        task.progress(count, total)
    return Fitted(convert(classifier, task.names, task.threads), classifier.feature_importances_)


def _svm(task: Task) -> Fitted:
    """A linear SVM, with a logistic curve fitted to its decisions on rows that it has not seen."""
    svm = require("sklearn.svm", "train").LinearSVC(**{"random_state": task.seed, **task.settings})
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler()
    matrix = scaler.fit_transform(task.matrix.astype(np.float64))
    decisions = np.empty((len(matrix), 1))
    folds = StratifiedKFold(CALIBRATION_FOLDS, shuffle=True, random_state=task.seed)
    for done, (seen, unseen) in enumerate(folds.split(matrix, task.labels), 1):
        svm.fit(matrix[seen], task.labels[seen])
        decisions[unseen, 0] = svm.decision_function(matrix[unseen])
        task.progress(done, CALIBRATION_FOLDS + 1)
    curve = LogisticRegression().fit(decisions, task.labels)
    scaled = convert(svm.fit(matrix, task.labels), task.names, task.threads)
    task.progress(CALIBRATION_FOLDS + 1, CALIBRATION_FOLDS + 1)
    assert isinstance(scaled, Linear)

    slope = curve.coef_.item()
    weights = slope * scaled.weights / scaler.scale_
    bias = float(slope * scaled.bias + curve.intercept_.item() - weights @ scaler.mean_)
    sizes = np.abs(scaled.weights)
    return Fitted(Linear(weights, bias, scaler.mean_), sizes / (sizes.sum() or 1))


LEARNERS: dict[str, Callable[[Task], Fitted]] = {
    "xgboost": _xgboost,
    "random_forest": partial(_forest, "RandomForestClassifier"),
    "extra_trees": partial(_forest, "ExtraTreesClassifier"),
    "svm": _svm,
}
