"""The studies of Santos et al. and of Kılınç, on any data. Needs the extra `train`."""

from topomatch.evaluation.classification import PairStudy, evaluate_pairs
from topomatch.evaluation.retrieval import RetrievalStudy, evaluate_retrieval
from topomatch.evaluation.thresholds import sweep

__all__ = ["PairStudy", "RetrievalStudy", "evaluate_pairs", "evaluate_retrieval", "sweep"]
