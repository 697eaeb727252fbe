"""A scikit-learn transformer and classifier, whose X is a table with two columns of names."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from topomatch import engine
from topomatch.columns import Names
from topomatch.extras import require
from topomatch.labels import match_class
from topomatch.model import Features, default_model, resolve_features
from topomatch.pairwise import similarity
from topomatch.training import train

require("sklearn", "train")

from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin  # noqa: E402
from sklearn.utils import Tags, check_random_state, column_or_1d  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["NameFeatures", "NameMatcher"]


class _OnPairs(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False  # which means an array of numbers
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _names(self, X: Any, *, reset: bool = False) -> tuple[Names, Names]:
        """The two columns, which stay in place where X is a data frame or an array."""
        if not reset:
            check_is_fitted(self)
        if not hasattr(X, "shape"):
            X = np.asarray(X, dtype=object)
        if len(X.shape) != 2 or X.shape[1] != 2:
            raise ValueError(
                f"X must have a row for each pair and two columns of names, not shape {X.shape}"
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        if hasattr(X, "iloc"):
            return X.iloc[:, 0], X.iloc[:, 1]
        if hasattr(X, "column_names"):
            return X.column(0), X.column(1)
        return X[:, 0], X[:, 1]


class NameFeatures(TransformerMixin, _OnPairs):
    """Turns two columns of names into float32 features. A row with a missing name is NaN.

    `features` is "paper", "full" or a list of metric names. Fitting learns nothing.
    """

    def __init__(self, features: Features = "paper", *, threads: int | None = None) -> None:
        self.features = features
        self.threads = threads

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        names = resolve_features(self.features).names
        self._names(X, reset=True)
        self.feature_names_out_ = np.array(names, dtype=object)
        return self

    def transform(self, X: Any) -> np.ndarray:
        a, b = self._names(X)
        stages = resolve_features(self.features).stages()
        return engine.run(a, b, stages, dtype=np.float32, threads=self.threads)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        if input_features is not None:
            if len(input_features) != self.n_features_in_:
                raise ValueError("input_features should have length equal to 2")
            if not np.array_equal(
                input_features, getattr(self, "feature_names_in_", input_features)
            ):
                raise ValueError("input_features is not equal to feature_names_in_")
        return self.feature_names_out_.copy()


class NameMatcher(ClassifierMixin, _OnPairs):
    """Decides whether two names mean the same place, by a model from `topomatch.train`.

    `learner`, `features` and `settings` are as there; `learner=None` takes the bundled model as
    it is. A pair is a match at a probability of `threshold` or more, and one with a missing name
    has a probability of 0. Fitting sets `model_`, `classes_` and `match_class_`.
    """

    def __init__(
        self,
        learner: str | None = "xgboost",
        features: Features = "full",
        *,
        settings: Mapping[str, Any] | None = None,
        threshold: float = 0.5,
        random_state: Any = 0,
        threads: int | None = None,
    ) -> None:
        self.learner = learner
        self.features = features
        self.settings = settings
        self.threshold = threshold
        self.random_state = random_state
        self.threads = threads

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        if not 0 <= self.threshold <= 1:
            raise ValueError(f"threshold must be between 0 and 1, not {self.threshold}")
        a, b = self._names(X, reset=True)
        y = column_or_1d(y, warn=True)
        if len(y) != len(a):
            raise ValueError(f"there are {len(a):,} pairs but {len(y):,} labels")
        check_classification_targets(y)
        classes, is_second = np.unique(y, return_inverse=True)
        if len(classes) != 2:
            raise ValueError(
                "Only binary classification is supported. "
                f"y must have two classes, match and non-match, but has {len(classes)} class(es)"
            )
        match_index = _match_index(classes, is_second == 1, a, b)
        self.model_ = self._train(a, b, is_second == match_index)
        self.classes_, self.match_class_ = classes, classes[match_index]
        return self

    def _train(self, a: Names, b: Names, matches: np.ndarray) -> Any:
        if self.learner is None:
            return default_model()
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        return train(
            a,
            b,
            matches,
            self.learner,
            self.features,
            seed=int(seed),
            threads=self.threads,
            settings=self.settings,
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _match_probability(self, X: Any) -> np.ndarray:
        a, b = self._names(X)
        return np.nan_to_num(self.model_.score(a, b, threads=self.threads), copy=False)

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        match = self._match_probability(X)
        return np.where(self.classes_ == self.match_class_, match[:, None], 1 - match[:, None])

    def predict(self, X: Any) -> np.ndarray:
        is_match = self._match_probability(X) >= self.threshold
        return self.classes_[(is_match == (self.classes_[1] == self.match_class_)).astype(int)]


def _match_index(classes: np.ndarray, is_second: np.ndarray, a: Names, b: Names) -> int:
    """Which class means a match: the one that says so, or else the one whose names are closer."""
    if (index := match_class(classes)) is not None:
        return index
    scores = np.nan_to_num(similarity(a, b, "jaro_winkler"))
    return int(scores[is_second].mean() >= scores[~is_second].mean())
