"""The learners and models that a study of pairs compares."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

import topomatch
from topomatch import training
from topomatch.columns import as_column
from topomatch.evaluation.dataset import first_copies
from topomatch.extras import require
from topomatch.feature_sets import FeatureSet, MetricFeatures
from topomatch.model import Model, resolve_features

LEARNERS = ("svm", "random_forest", "extra_trees", "xgboost")
FOLDS = 2
TIMED_PAIRS = 50_000


@dataclass(frozen=True)
class Recipe:
    name: str
    learner: str
    features: FeatureSet
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Trial:
    """One method's scores on the pairs, none from a model that was trained on that pair."""

    scores: np.ndarray
    seconds: float
    test_scores: np.ndarray | None
    importances: dict[str, float] | None = None


def recipes(learners: Sequence[str], paper_sizes: bool) -> Iterator[Recipe]:
    forest = {"n_estimators": 600 if paper_sizes else 200}
    boosted = {"max_depth": 3, "learning_rate": 0.1, "subsample": 1, "max_bin": 256}
    settings: dict[str, Mapping[str, Any]] = {
        "svm": {"C": 1},
        "random_forest": forest,
        "extra_trees": forest,
        "xgboost": {"n_estimators": 3000 if paper_sizes else 1000, **boosted},
    }
    fast = [name for name in topomatch.PAPER_METRICS if name != "permuted_jaro_winkler"]
    for suffix, metrics in (("", topomatch.PAPER_METRICS), ("_no_permuted", fast)):
        for learner in learners:
            yield Recipe(learner + suffix, learner, MetricFeatures(metrics), settings[learner])
    if "xgboost" in learners:
        yield Recipe("xgboost_full", "xgboost", resolve_features("full"), {})


@dataclass(frozen=True)
class Bench:
    """Runs methods on the pairs, and on the test pairs if there are any."""

    pairs: pl.DataFrame
    test: pl.DataFrame | None
    train_rows: int
    seed: int
    threads: int | None

    def seconds(self, score: Callable[..., object]) -> float:
        """The time for 50,000 pairs, from strings to scores; scaled up if there are fewer."""
        a, b = (self.pairs[side].head(TIMED_PAIRS) for side in ("name_a", "name_b"))
        times: list[float] = []
        while len(times) < 3 and sum(times) < 0.3:
            start = time.perf_counter()
            score(a, b, threads=self.threads)
            times.append(time.perf_counter() - start)
        return min(times) * TIMED_PAIRS / len(a)

    def apply(self, model: Model) -> Trial:
        test_scores = None if self.test is None else self._score(model, self.test)
        return Trial(self._score(model, self.pairs), self.seconds(model.score), test_scores)

    @cached_property
    def in_first_fold(self) -> np.ndarray:
        """Copies of a pair, in either order, share a fold, or the learners would be flattered."""
        originals = first_copies(self.pairs["name_a"], self.pairs["name_b"])
        distinct = np.flatnonzero(originals == np.arange(len(originals)))
        labels = self.pairs["label"].to_numpy()[distinct]
        training.check_classes(labels, FOLDS)
        folds = require("sklearn.model_selection", "train").StratifiedKFold(
            FOLDS, shuffle=True, random_state=self.seed
        )
        return np.isin(originals, distinct[next(folds.split(labels, labels))[1]])

    def cross_validate(self, recipe: Recipe) -> Trial:
        scores = np.empty(self.pairs.height)
        importances = np.zeros(len(recipe.features.names))
        for unseen in (self.in_first_fold, ~self.in_first_fold):
            model, fold_importances = self._fit(recipe, self.pairs.filter(~unseen))
            scores[unseen] = self._score(model, self.pairs.filter(unseen))
            importances += fold_importances / FOLDS
        seconds = self.seconds(model.score)
        test_scores = None
        if self.test is not None:
            test_scores = self._score(self._fit(recipe, self.pairs)[0], self.test)
        named = dict(zip(recipe.features.names, importances.tolist(), strict=True))
        return Trial(scores, seconds, test_scores, named)

    def _fit(self, recipe: Recipe, pairs: pl.DataFrame) -> tuple[Model, np.ndarray]:
        if pairs.height > self.train_rows:
            share = self.train_rows / pairs.height
            pairs = pairs.filter(training.held_out(pairs["label"].to_numpy(), share, self.seed))
        fitted = training.fit(
            as_column(pairs["name_a"]),
            as_column(pairs["name_b"]),
            pairs["label"].to_numpy(),
            recipe.learner,
            recipe.features,
            seed=self.seed,
            threads=self.threads,
            settings=recipe.settings,
        )
        return Model(recipe.features, fitted.ensemble), fitted.importances

    def _score(self, model: Model, pairs: pl.DataFrame) -> np.ndarray:
        return model.score(pairs["name_a"], pairs["name_b"], threads=self.threads)
