"""How the default learner builds on the bundled model."""

from dataclasses import replace

import numpy as np

from topomatch.columns import Column
from topomatch.ensembles import Trees
from topomatch.ensembles.learners import Task
from topomatch.extras import require
from topomatch.model import default_model

# Fewer pairs than this teach little to a model that already gets this share of them right.
MANY_PAIRS, GOOD_ACCURACY = 10_000, 0.85
GENTLE = {"n_estimators": 200, "max_depth": 4, "learning_rate": 0.03, "reg_lambda": 60}
GENTLE |= {"min_child_weight": 5, "colsample_bytree": 0.3}
FIRM = GENTLE | {"reg_lambda": 10, "reg_alpha": 2, "min_child_weight": 1}
UNRELATED_SHARE, IDENTICAL_SHARE = 0.15, 0.02
MIN_SLOPE = 0.6  # any flatter, and conflicts such as North and South lose their force
CURVE_PENALTY = 5


def on_bundled_model(task: Task, a: Column, b: Column) -> Task:
    """The task of boosting on from the bundled trees, given that of fitting to these names."""
    model, pairs = default_model(), len(task.labels)
    prior = model.ensemble
    assert isinstance(prior, Trees)
    margins = model.margins(task.matrix, threads=task.threads)
    if pairs < MANY_PAIRS and ((margins >= 0) == task.labels).mean() >= GOOD_ACCURACY:
        return replace(task, prior=prior, settings={**GENTLE, **task.settings})

    easy_matrix, easy_labels = _easy_pairs(task, a, b)
    matrix = np.concatenate([task.matrix, easy_matrix])
    labels = np.concatenate([task.labels, easy_labels])
    slope, shift = _calibration(model.margins(matrix, threads=task.threads), labels)
    capacity = {
        "learning_rate": float(np.clip(0.03 * np.sqrt(pairs / 2500), 0.03, 0.1)),
        "max_depth": 4 if pairs < MANY_PAIRS else 6,
    }
    return replace(
        task,
        matrix=matrix,
        labels=labels,
        prior=replace(prior, bias=slope * prior.bias + shift, divisor=prior.divisor / slope),
        settings={**FIRM, **capacity, **task.settings},
    )


def _easy_pairs(task: Task, a: Column, b: Column) -> tuple[np.ndarray, np.ndarray]:
    """Features and labels of unrelated names, drawn at random, and of names beside themselves.

    Labelled files seldom hold such pairs, and without them the trees unlearn the obvious.
    """
    model, pairs = default_model(), len(task.labels)
    random = np.random.default_rng(task.seed)
    rows_a, rows_b = random.integers(pairs, size=(2, round(UNRELATED_SHARE * pairs)))
    crossed = model.feature_matrix(a.take(rows_a), b.take(rows_b), threads=task.threads)
    unrelated = crossed[model.margins(crossed, threads=task.threads) < 0]
    names = a.take(rows_a[: round(IDENTICAL_SHARE * pairs)])
    matrix = np.concatenate([unrelated, model.feature_matrix(names, names, threads=task.threads)])
    return matrix, np.arange(len(matrix)) >= len(unrelated)


def _calibration(margins: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The slope and shift of the margins that fit the labels best, drawn towards 1 and 0."""
    signs = np.where(labels, -1, 1)

    def loss(curve: np.ndarray) -> float:
        slope, shift = curve
        misfit = np.logaddexp(0, signs * (slope * margins + shift)).sum()
        return (misfit + CURVE_PENALTY / 2 * ((slope - 1) ** 2 + shift**2)) / len(labels)

    minimize = require("scipy.optimize", "train").minimize
    slope, shift = minimize(loss, [1, 0], bounds=[(MIN_SLOPE, None), (None, None)]).x
    return float(slope), float(shift)
