"""Decide whether two place names mean the same place."""

import importlib
from typing import TYPE_CHECKING, Any

from topomatch import metrics
from topomatch._version import __version__
from topomatch.about import info
from topomatch.columns import NameTooLongError
from topomatch.engine import METRICS, PAPER_METRICS
from topomatch.model import Model, score
from topomatch.pairwise import features, similarity

if TYPE_CHECKING:
    from topomatch.explanation import explain
    from topomatch.matrices import score_matrix, similarity_matrix
    from topomatch.search import Gazetteer
    from topomatch.training import train

__all__ = [
    "METRICS",
    "PAPER_METRICS",
    "Gazetteer",
    "Model",
    "NameTooLongError",
    "__version__",
    "explain",
    "features",
    "info",
    "metrics",
    "score",
    "score_matrix",
    "similarity",
    "similarity_matrix",
    "train",
]

# These are imported on first use, which keeps `import topomatch` quick.
_LAZY = {
    "explain": "topomatch.explanation",
    "Gazetteer": "topomatch.search",
    "score_matrix": "topomatch.matrices",
    "similarity_matrix": "topomatch.matrices",
    "train": "topomatch.training",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'topomatch' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
