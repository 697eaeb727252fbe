"""Decide whether two place names mean the same place."""

from topomatch import metrics
from topomatch._version import __version__
from topomatch.about import info
from topomatch.columns import NameTooLongError
from topomatch.engine import METRICS, PAPER_METRICS
from topomatch.pairwise import features, similarity

__all__ = [
    "METRICS",
    "PAPER_METRICS",
    "NameTooLongError",
    "__version__",
    "features",
    "info",
    "metrics",
    "similarity",
]
