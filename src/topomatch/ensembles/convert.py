"""Turns a fitted scikit-learn or XGBoost estimator into an ensemble, and checks the result."""

import json
import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from topomatch import engine
from topomatch.ensembles import Ensemble, Linear, Trees, trees
from topomatch.labels import match_class

TOLERANCE = 1e-5
PROBE_ROWS = 2000
Reference = Callable[[np.ndarray], np.ndarray]


def convert(estimator: Any, names: Sequence[str], threads: int | None = None) -> Ensemble:
    """The ensemble that predicts as `estimator` does from the features `names`."""
    lineage = {(cls.__module__.partition(".")[0], cls.__name__) for cls in type(estimator).__mro__}
    converter = next((found for key, found in CONVERTERS.items() if key in lineage), None)
    if converter is None:
        raise TypeError(
            f"cannot convert a {type(estimator).__name__}: give a fitted XGBoost classifier, "
            "random forest, extra trees, linear SVM or logistic regression"
        )
    if ("xgboost", "Booster") not in lineage:
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(estimator)
    ensemble, reference = converter(estimator)
    _check_columns(estimator, ensemble.width, list(names))

    probe = _probe(ensemble)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        expected = reference(probe)
    found = engine.predict(probe, ensemble.compile(margins=isinstance(ensemble, Linear)), threads)
    gap = np.abs(found - expected).max()
    if not gap <= TOLERANCE:
        raise ValueError(
            f"cannot represent this {type(estimator).__name__}: the converted model differs from "
            f"it by {gap:.2g}, and the tolerance is {TOLERANCE:g}"
        )
    return ensemble


def _check_columns(estimator: Any, width: int, names: list[str]) -> None:
    if width != len(names):
        raise ValueError(
            f"the estimator was fitted on {width} features, but {len(names)} are named"
        )
    fitted = getattr(estimator, "feature_names_in_", getattr(estimator, "feature_names", None))
    if fitted is not None and any(
        x != y and x in names for x, y in zip(fitted, names, strict=True)
    ):
        raise ValueError(f"the estimator's columns are in another order: {', '.join(fitted)}")


def _probe(ensemble: Ensemble) -> np.ndarray:
    """Rows of which half the values lie on a threshold of their feature, or just above one."""
    random = np.random.default_rng(0)
    probe = random.random((PROBE_ROWS, ensemble.width), np.float32)
    if isinstance(ensemble, Trees):
        split_features = ensemble.features[ensemble.is_split]
        for feature in range(ensemble.width):
            thresholds = ensemble.thresholds[split_features == feature]
            thresholds = thresholds[np.abs(thresholds) < 1e30]
            if len(thresholds):
                on = random.choice(thresholds, PROBE_ROWS)
                anywhere = probe[:, feature]
                options = [on, np.nextafter(on, np.float32(np.inf)), anywhere, on + anywhere - 0.5]
                probe[:, feature] = np.choose(random.integers(4, size=PROBE_ROWS), options)
    return probe


def _match_column(estimator: Any) -> int:
    """Which of the estimator's two classes means a match."""
    classes = estimator.classes_
    if getattr(estimator, "n_outputs_", 1) != 1 or len(classes) != 2:
        raise ValueError("the estimator must have one output with two classes, match and no match")
    if (index := match_class(classes)) is not None:
        return index
    raise ValueError(
        f"cannot tell which of the classes {classes.tolist()} means a match: "
        "fit on True and False, or on 1 and 0"
    )


def _breadth_first(tables: Iterable[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    """From each tree's left, right, feature, threshold, weight and value by node, to our arrays."""
    parts = []
    for left, right, feature, threshold, weight, value in tables:
        levels = [np.zeros(1, np.intp)]
        while len(splits := levels[-1][left[levels[-1]] >= 0]):
            levels.append(np.column_stack([left[splits], right[splits]]).ravel())
        order = np.concatenate(levels)
        is_split = left[order] >= 0
        splits = order[is_split]
        shares = weight[right[splits]] / np.maximum(weight[splits], 1e-30)
        parts.append(
            (
                np.array([len(order)], np.int32),
                np.where(is_split, feature[order], trees.LEAF).astype(np.uint8),
                threshold[splits],
                np.rint(255 * shares.clip(0, 1)).astype(np.uint8),
                value[order[~is_split]],
            )
        )
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _check_width(width: int) -> int:
    if width > trees.LEAF:
        raise ValueError(f"trees take at most {trees.LEAF} features, not {width}")
    return width


def _float32_below(values: np.ndarray) -> np.ndarray:
    return np.nextafter(values, np.float32(-np.inf))


def _forest(forest: Any) -> tuple[Ensemble, Reference]:
    match = _match_column(forest)
    fitted = [member.tree_ for member in getattr(forest, "estimators_", [forest])]
    trees.check_size(np.array([tree.node_count for tree in fitted]))

    def table(tree: Any) -> tuple[np.ndarray, ...]:
        # scikit-learn sends a float32 left if it is <= a double, so round that double down.
        nearest = tree.threshold.astype(np.float32)
        threshold = np.where(nearest > tree.threshold, _float32_below(nearest), nearest)
        value = tree.value[:, 0, match] / tree.value[:, 0].sum(axis=1)
        links = tree.children_left, tree.children_right
        return *links, tree.feature, threshold, tree.weighted_n_node_samples, value

    width = _check_width(forest.n_features_in_)
    *arrays, values = _breadth_first(map(table, fitted))
    ensemble = trees.averaged(width, *arrays, values=values)
    return ensemble, lambda rows: forest.predict_proba(rows)[:, match]


def _xgboost_model(model: Any) -> tuple[Ensemble, Reference]:
    if model.missing is not None and not np.isnan(model.missing):
        raise ValueError(f"cannot represent an XGBoost model that reads {model.missing} as missing")
    booster = model.get_booster()
    # After early stopping, the estimator predicts from its best round; a bare booster does not.
    best = booster.attr("best_iteration")
    return _xgboost_booster(booster if best is None else booster[: int(best) + 1])


def _xgboost_booster(booster: Any) -> tuple[Ensemble, Reference]:
    learner = json.loads(booster.save_raw("json"))["learner"]
    parameters, objective = learner["learner_model_param"], learner["objective"]["name"]
    if (kind := learner["gradient_booster"]["name"]) != "gbtree":
        raise ValueError(f"cannot represent the XGBoost booster {kind!r}, only 'gbtree'")
    if objective not in ("binary:logistic", "reg:logistic") or parameters["num_target"] != "1":
        raise ValueError(
            f"cannot represent this XGBoost model ({objective}): "
            "it must have one output and the objective 'binary:logistic'"
        )
    model = learner["gradient_booster"]["model"]
    if "weight_drop" in model:  # Recent versions save dart as a gbtree with these.
        raise ValueError("cannot represent an XGBoost model with dropout (dart)")
    fitted = model["trees"]
    trees.check_size(np.array([len(tree["left_children"]) for tree in fitted]))
    if "c" in learner["feature_types"] or any(any(tree["split_type"]) for tree in fitted):
        raise ValueError("cannot represent an XGBoost model with categorical features")

    def table(tree: dict[str, Any]) -> tuple[np.ndarray, ...]:
        links = (
            np.array(tree[key]) for key in ("left_children", "right_children", "split_indices")
        )
        # One field holds thresholds and leaf values. XGBoost sends a value left if it is <.
        numbers = np.array(tree["split_conditions"], np.float32)
        return *links, _float32_below(numbers), np.array(tree["sum_hessian"]), numbers.astype(float)

    width = _check_width(int(parameters["num_feature"]))
    # From XGBoost 3.1 on, this is a list in a string.
    base = float(np.float32(parameters["base_score"].strip("[]")))
    *arrays, values = _breadth_first(map(table, fitted))
    ensemble = trees.boosted(width, *arrays, values=values, bias=math.log(base / (1 - base)))
    return ensemble, lambda rows: booster.inplace_predict(rows, validate_features=False)


def _linear(model: Any) -> tuple[Ensemble, Reference]:
    if getattr(model, "kernel", "linear") != "linear":
        raise ValueError(f"cannot represent an SVM with the kernel {model.kernel!r}, only 'linear'")
    sign = 1 if _match_column(model) else -1
    coefficients = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    weights = sign * np.array(coefficients, np.float64).ravel()
    bias = sign * float(np.ravel(model.intercept_)[0])
    ensemble = Linear(weights, bias, np.full(len(weights), 0.5))
    return ensemble, lambda rows: sign * model.decision_function(rows.astype(np.float64))


CONVERTERS: dict[tuple[str, str], Callable[[Any], tuple[Ensemble, Reference]]] = {
    ("xgboost", "XGBModel"): _xgboost_model,
    ("xgboost", "Booster"): _xgboost_booster,
    ("sklearn", "ForestClassifier"): _forest,
    ("sklearn", "DecisionTreeClassifier"): _forest,
    ("sklearn", "LinearSVC"): _linear,
    ("sklearn", "BaseSVC"): _linear,
    ("sklearn", "SGDClassifier"): _linear,
    ("sklearn", "LogisticRegression"): _linear,
}
