"""Which of RapidFuzz's scorers and settings the kernels reproduce exactly."""

import functools
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import rapidfuzz
from rapidfuzz.distance import OSA, Jaro, JaroWinkler, Levenshtein

from topomatch._kernels.forms import KINDS, FormStage
from topomatch._kernels.metrics import MetricStage
from topomatch.columns import MAX_NAME_LENGTH
from topomatch.engine import DAS_K, DAS_T, run_metric
from topomatch.threads import thread_counter

# With this, every score fits the 32 bits through which the kernels round to an integer type.
_LARGEST_MULTIPLIER = 2**20
_VERSION = tuple(int(part) for part in rapidfuzz.__version__.split(".")[:2])
# Version 4 changed what a missing name gives, and a score that falls exactly on a cutoff.
_HAS_OLD_EDGES = _VERSION < (4, 0)
# Pairs whose scores show how RapidFuzz rounds. The first lies on Jaro-Winkler's gate.
_TELLING_PAIRS = ["Brest", "Bar", "Lisboa", ""], ["Bremen", "Bor", "Lisbonne", ""]


@dataclass(frozen=True, eq=False)
class Scorer:
    function: Callable[[str, str], float]
    metric: str
    kind: str
    default_kwargs: dict[str, Any]

    @property
    def counts_edits(self) -> bool:
        return self.metric.endswith("levenshtein")

    @property
    def gives_integers(self) -> bool:
        return self.counts_edits and not self.kind.startswith("normalized")


class Plan(NamedTuple):
    stage: FormStage
    dtype: np.dtype
    missing: float | None  # the score of a missing name, or None where that is left to RapidFuzz
    count_threads: Callable[[], int] | None
    longest_mean: tuple[int, int]  # past this mean length RapidFuzz is quicker: pairs, matrix


SCORERS = {
    getattr(module, kind): Scorer(getattr(module, kind), metric, kind, default_kwargs)
    for module, metric, default_kwargs in (
        (OSA, "damerau_levenshtein", {}),
        (Levenshtein, "levenshtein", {"weights": (1, 1, 1)}),
        (Jaro, "jaro", {}),
        (JaroWinkler, "jaro_winkler", {"prefix_weight": 0.1}),
    )
    for kind in KINDS
    # RapidFuzz's pure Python build has no such capsule, and rounds differently.
    if hasattr(getattr(module, kind), "_RF_Scorer") and _VERSION >= (3, 14)
}


def is_supported(dtype: np.dtype) -> bool:
    return dtype.isnative and (dtype.kind in "iu" or dtype.char in "fd")


@functools.lru_cache(maxsize=256, typed=True)
def make_plan(
    scorer: Scorer, cutoff: Any, hint: Any, multiplier: Any, dtype: Any, workers: Any
) -> Plan | None:
    """None for settings that are RapidFuzz's to carry out, or to refuse."""
    number, largest = (numbers.Integral, 2**31) if scorer.gives_integers else (numbers.Real, 1)
    default_dtype = np.uint32 if scorer.gives_integers else np.float32
    dtype = np.dtype(default_dtype if dtype is None else dtype)
    if not (
        all(score is None or _is_within(score, number, 0, largest) for score in (cutoff, hint))
        and _is_within(multiplier, number, 0, _LARGEST_MULTIPLIER)
        and _is_within(workers, numbers.Integral, -(2**31), 2**31 - 1)
        and is_supported(dtype)
    ):
        return None
    if _HAS_OLD_EDGES and cutoff is not None and not scorer.gives_integers:
        return None
    if (metric := _metric_like(scorer)) is None:
        return None

    cutoff, multiplier = None if cutoff is None else float(cutoff), float(multiplier)
    worst = beyond = 1.0 if scorer.kind.endswith("distance") else 0.0
    if scorer.gives_integers and scorer.kind == "distance" and cutoff is not None:
        beyond = cutoff + 1
    return Plan(
        FormStage(metric, scorer.metric, scorer.kind, cutoff, beyond, multiplier),
        dtype,
        None if scorer.gives_integers or _HAS_OLD_EDGES else worst * multiplier,
        thread_counter(max(int(workers), -1) or 1),
        _longest_mean(scorer, has_cutoff=cutoff is not None),
    )


@functools.cache
def _metric_like(scorer: Scorer) -> MetricStage | None:
    """The metric that rounds as the installed RapidFuzz does, if either of our two ways fits."""
    expected = list(map(scorer.function, *_TELLING_PAIRS))
    for rounds_once in True, False:
        metric = MetricStage((scorer.metric,), DAS_K, DAS_T, rounds_once)
        form = FormStage(metric, scorer.metric, scorer.kind)
        if run_metric(*_TELLING_PAIRS, form, threads=1).tolist() == expected:
            return metric
    return None


def _is_within(value: Any, number: Any, least: float, most: float) -> bool:
    return bool(isinstance(value, number) and least <= value <= most)


def _longest_mean(scorer: Scorer, has_cutoff: bool) -> tuple[int, int]:
    """RapidFuzz has wider lanes for long strings, and stops early at a cutoff on edits."""
    if not scorer.counts_edits:
        return MAX_NAME_LENGTH, 40 if has_cutoff else MAX_NAME_LENGTH
    return 24 if has_cutoff else 256, 64
