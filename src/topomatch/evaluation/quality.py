"""Accuracy, precision, recall and F1 of many methods at once."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from topomatch.extras import require

MEASURES = ("accuracy", "precision", "recall", "f1")


def of_cases(labels: np.ndarray, decisions: np.ndarray, counts: np.ndarray) -> pl.DataFrame:
    """A row for each column of `decisions`, whose row i stands for `counts[i]` pairs."""
    metrics = require("sklearn.metrics", "train")
    # With one more column, scikit-learn reads even a single method as a multi-label problem.
    decided = np.column_stack([decisions, labels])
    truth = np.broadcast_to(labels[:, None], decided.shape)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, decided, average=None, sample_weight=counts, zero_division=0
    )
    accuracy = np.average(truth == decided, axis=0, weights=counts)
    return pl.DataFrame(dict(zip(MEASURES, (accuracy, precision, recall, f1), strict=True)))[:-1]


class Outcomes:
    """The labels and each method's decisions, packed into one integer for each pair."""

    def __init__(self, labels: np.ndarray, decisions: Mapping[str, np.ndarray]) -> None:
        self.methods = list(decisions)
        integer = np.uint32 if len(decisions) < 32 else object
        self.codes = labels.astype(integer)
        for bit, decided in enumerate(decisions.values(), 1):
            self.codes |= decided.astype(integer) << bit

    def quality(self, rows: np.ndarray | slice = slice(None)) -> pl.DataFrame:
        """A row for each method, over the given pairs."""
        cases, counts = np.unique(self.codes[rows], return_counts=True)
        bits = np.column_stack([cases >> bit & 1 == 1 for bit in range(1 + len(self.methods))])
        return of_cases(bits[:, 0], bits[:, 1:], counts).select(
            pl.Series("method", self.methods),
            *MEASURES,
            pairs=pl.lit(int(counts.sum()), pl.Int64),
            matches=pl.lit(int(counts[bits[:, 0]].sum()), pl.Int64),
        )
