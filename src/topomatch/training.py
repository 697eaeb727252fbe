"""Fits a model to labelled pairs."""

import logging
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from topomatch import engine
from topomatch.adapting import on_bundled_model
from topomatch.columns import Column, Names, as_column
from topomatch.ensembles import Linear, learners
from topomatch.ensembles.learners import Fitted, Progress, Task
from topomatch.feature_sets import FeatureSet, MetricFeatures
from topomatch.labels import parse_labels
from topomatch.model import Features, Model, default_model, resolve_features

LEARNERS = tuple(learners.LEARNERS)
MIN_ROWS = 20
MIN_CLASS_ROWS = learners.CALIBRATION_FOLDS


def train(
    a: Names,
    b: Names,
    labels: Any,
    learner: str = "xgboost",
    features: Features = "full",
    *,
    seed: int = 0,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Model:
    """Fits a model to two columns of names, and labels that are true where they match.

    `learner` is "xgboost", "random_forest", "extra_trees" or "svm", and `settings` are passed to
    its estimator. `features` is "full", "paper" or a list of metric names. `progress(done, total)`
    is called as the learner advances. Pairs with a missing name are left out, with a warning.
    """
    check_learner(learner)
    labels = parse_labels(labels)
    a, b = as_column(a), as_column(b)
    is_named = _is_named(a, b, threads)
    if len(is_named) != len(labels):
        raise ValueError(f"there are {len(is_named):,} pairs but {len(labels):,} labels")
    if not is_named.all():
        logging.getLogger("topomatch").warning(
            f"left out {(~is_named).sum():,} of {len(labels):,} pairs, as a name is missing"
        )
    rows = np.flatnonzero(is_named)
    a, b = (side.take(np.zeros_like(rows) if side.is_scalar else rows) for side in (a, b))
    feature_set = resolve_features(features)
    fitted = fit(
        a,
        b,
        labels[rows],
        learner,
        feature_set,
        seed=seed,
        threads=threads,
        settings=settings,
        progress=progress,
    )
    return Model(feature_set, fitted.ensemble)


def fit(
    a: Column,
    b: Column,
    labels: np.ndarray,
    learner: str,
    features: FeatureSet,
    *,
    seed: int = 0,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Fitted:
    """`train` on pairs that all have names."""
    check_classes(labels)
    check_seed(seed)
    task = Task(
        engine.run(a, b, features.stages(), dtype=np.float32, threads=threads),
        labels,
        features.names,
        int(seed),
        engine.resolve_threads(threads),
        settings=settings or {},
        progress=progress or (lambda done, total: None),
        monotone=features.monotone,
    )
    if learner == "xgboost" and features.kind == "full" and features is default_model().features:
        task = on_bundled_model(task, a, b)
    return learners.LEARNERS[learner](task)


def _is_named(a: Names, b: Names, threads: int | None) -> np.ndarray:
    """Which pairs a model gives a score to."""
    trivial = Model(MetricFeatures(["jaro"]), Linear(np.zeros(1), 0.0, np.zeros(1)))
    return ~np.isnan(np.atleast_1d(trivial.score(a, b, threads=threads)))


def check_learner(learner: str) -> None:
    if learner not in LEARNERS:
        raise ValueError(f"unknown learner {learner!r}; choose from {', '.join(LEARNERS)}")


def check_seed(seed: int) -> None:
    if not (isinstance(seed, numbers.Integral) and 0 <= seed < 2**32):
        raise ValueError(f"the seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}")


def check_classes(labels: np.ndarray, times: int = 1) -> None:
    """Refuses labels too few to train on, or to do so `times` over on separate rows."""
    matches = int(labels.sum())
    others = len(labels) - matches
    if len(labels) > 1 and not (matches and others):
        raise ValueError(
            f"the labels have one class only: all {len(labels):,} pairs are "
            f"{'matches' if matches else 'non-matches'}, and both kinds are needed"
        )
    if len(labels) < MIN_ROWS * times or min(matches, others) < MIN_CLASS_ROWS * times:
        raise ValueError(
            f"too few pairs: at least {MIN_ROWS * times} are needed, with {MIN_CLASS_ROWS * times} "
            f"of each kind (found: matches {matches:,}, non-matches {others:,})"
        )


def held_out(labels: np.ndarray, fraction: float = 0.2, seed: int = 0) -> np.ndarray:
    """A mask of rows to test on, which takes the same fraction of each class."""
    check_seed(seed)
    random = np.random.default_rng(seed)
    mask = np.zeros(len(labels), bool)
    for rows in (np.flatnonzero(labels), np.flatnonzero(~labels)):
        mask[random.choice(rows, round(fraction * len(rows)), replace=False)] = True
    return mask
