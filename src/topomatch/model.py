"""A model: features, and an ensemble that turns them into the probability of a match."""

import os
from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from topomatch import engine, ensembles, feature_sets, storage
from topomatch._kernels.single import PairScorer
from topomatch.columns import Names, as_column
from topomatch.ensembles import Ensemble, Trees
from topomatch.feature_sets import FeatureSet, MetricFeatures

if TYPE_CHECKING:
    from topomatch.explanation import Explanation

MAX_BYTES = 256 << 20
DEFAULT_PATH = os.path.join(os.path.dirname(__file__), "data", "default.tmm")

Features = str | Sequence[str] | FeatureSet


class Model:
    """Scores pairs of names. Get one from `train`, `Model.load` or `Model.from_estimator`."""

    def __init__(self, features: FeatureSet, ensemble: Ensemble) -> None:
        if len(features.names) != ensemble.width:
            raise ValueError(
                f"the ensemble takes {ensemble.width} features, but {len(features.names)} are named"
            )
        self.features = features
        self.ensemble = ensemble

    def __repr__(self) -> str:
        return f"<Model: {self.ensemble}, on {len(self.features.names)} features>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self._pack(),)

    @cached_property
    def stages(self) -> Sequence[engine.Stage]:
        return self.features.stages()

    @cached_property
    def predictor(self) -> engine.Predictor:
        return self.ensemble.compile()

    @cached_property
    def _margin_predictor(self) -> engine.Predictor:
        return self.ensemble.compile(margins=True)

    @cached_property
    def _pair_scorer(self) -> PairScorer:
        return PairScorer(self.stages, self.predictor)

    def score(self, a: Names, b: Names, *, threads: int | None = None) -> Any:
        """The probability of a match: a float for two strings, a float64 array for columns.

        It is NaN where a name is missing, or has no letter or digit.
        """
        if threads is None and (score := self._pair_scorer.score(a, b)) is not None:
            return score
        a, b = as_column(a), as_column(b)
        scores = engine.run(a, b, self.stages, self.predictor, threads=threads)
        return scores.item() if a.is_scalar and b.is_scalar else scores

    def explain(self, a: str, b: str) -> "Explanation":
        """The score of two names, their folded forms and the features that mattered most."""
        from topomatch.explanation import explain

        return explain(a, b, self)

    def feature_matrix(self, a: Names, b: Names, *, threads: int | None = None) -> np.ndarray:
        """The float32 features that the ensemble sees, one row a pair."""
        return engine.run(a, b, self.stages, dtype=np.float32, threads=threads)

    def score_features(self, matrix: Any, *, threads: int | None = None) -> np.ndarray:
        """The ensemble alone, on features rounded to float32. A row with a NaN scores NaN."""
        return engine.predict(matrix, self.predictor, threads)

    def margins(self, matrix: Any, *, threads: int | None = None) -> np.ndarray:
        """`score_features` before the logistic curve: log-odds, or an SVM's decision values.

        A forest has no such curve, and gives its probabilities.
        """
        return engine.predict(matrix, self._margin_predictor, threads)

    def rounded(self) -> "Model":
        """A smaller, faster copy of a boosted model, whose scores differ in the third decimal."""
        if isinstance(self.ensemble, Trees):
            return Model(self.features, self.ensemble.rounded())
        return self

    def save(self, path: storage.FilePath) -> None:
        contents = self._pack()
        size = sum(array.nbytes for array in contents.arrays.values())
        if size > MAX_BYTES:
            raise ValueError(f"the model takes {size >> 20} MB; the limit is {MAX_BYTES >> 20} MB")
        storage.write(path, "model", contents.meta, contents.arrays, compress=True)

    @staticmethod
    def load(path: storage.FilePath) -> "Model":
        """Opens a saved model. A file that is damaged or too new raises a ValueError."""
        return _unpack(storage.read(path, "model", max_bytes=MAX_BYTES))

    @staticmethod
    def from_estimator(estimator: Any, metrics: Features = "paper") -> "Model":
        """Converts a fitted XGBoost, random forest, extra trees or linear model.

        `metrics` names the columns that it was fitted on, in order. The predictions are checked
        against the estimator's own. An SVM's decision value d becomes the score 1 / (1 + e^-d).
        """
        from topomatch.ensembles.convert import convert

        features = resolve_features(metrics)
        return Model(features, convert(estimator, features.names))

    def _pack(self) -> storage.Contents:
        return storage.join(
            features=feature_sets.pack(self.features), ensemble=self.ensemble.pack()
        )


def _unpack(contents: storage.Contents) -> Model:
    features = feature_sets.unpack(contents.section("features"))
    ensemble = ensembles.unpack(contents.section("ensemble"))
    try:
        return Model(features, ensemble)
    except ValueError as error:
        raise contents.damaged(str(error)) from None


def resolve_features(features: Features) -> FeatureSet:
    """The set meant by "full", "paper" or a list of metric names."""
    if isinstance(features, FeatureSet):
        return features
    if not isinstance(features, str):
        return MetricFeatures(features)
    if features == "full":
        return default_model().features
    if features == "paper":
        return MetricFeatures(engine.PAPER_METRICS)
    raise ValueError(f"features must be 'full', 'paper' or a list of metrics, not {features!r}")


@cache
def default_model() -> Model:
    """The bundled model."""
    return Model.load(DEFAULT_PATH)


def score(a: Names, b: Names, *, threads: int | None = None) -> Any:
    """The probability, by the bundled model, that two names mean the same place.

    A float for two strings, a float64 array for columns; NaN where a name is missing.
    """
    return default_model().score(a, b, threads=threads)
