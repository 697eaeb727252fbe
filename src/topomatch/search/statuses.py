"""The rule for each row's status."""

from typing import NamedTuple

import numpy as np

from topomatch.search.cascade import Ranking
from topomatch.search.index import Index, fold
from topomatch.search.settings import USUAL_K, Settings
from topomatch.search.values import take

STATUSES = ("accepted", "review", "ambiguous", "no match")
ACCEPTED, REVIEW, AMBIGUOUS, NO_MATCH = range(4)
# Places tie if their names fold to the same letters and their scores are this close.
TIE = 0.02
# Among more names than this, an unlisted place too often has some other place's exact name.
LONG_LIST = 100_000
NAMESAKE_DOUBT = 20


class Verdicts(NamedTuple):
    statuses: np.ndarray
    confidences: np.ndarray


def judge(
    index: Index, names: list[str | None], ranking: Ranking, pools: np.ndarray, settings: Settings
) -> Verdicts:
    """Confidence is the best place's share of the evidence, against its rivals and chance.

    The chance that a name only happens to look right grows with the number of names searched,
    and falls with its length. The powers were fitted on the validation task of bench/.
    """
    scores = np.nan_to_num(ranking.scores[:, :USUAL_K])
    best = scores[:, 0]
    evidence = (scores / np.maximum(1 - scores, 1e-4)) ** 2
    lengths = np.diff(fold(index.folder, names)[1])
    doubt = evidence[:, 1:].sum(axis=1) + np.maximum(pools, 1) / np.maximum(lengths, 1) ** 3

    is_prominent = take(index.precedences, ranking.entries[:, 0], 0) < index.prominent
    is_trusted = (pools <= LONG_LIST) | is_prominent | settings.trust_exact
    doubt *= np.where(ranking.is_query[:, 0], np.where(is_trusted, 0, NAMESAKE_DOUBT), 1)

    keys = index.keys_of(ranking.spellings[:, :USUAL_K])
    ties = ((keys == keys[:, :1]) & (scores >= best[:, None] - TIE)).sum(axis=1)
    confidences = np.minimum(evidence[:, 0] / np.maximum(evidence[:, 0] + doubt, 1e-30), 1 / ties)
    is_clear = (best >= settings.accept) & (confidences >= settings.confidence)
    is_found = ranking.scores[:, 0] >= settings.review
    statuses = np.select([~is_found, ties > 1, is_clear], [NO_MATCH, AMBIGUOUS, ACCEPTED], REVIEW)
    return Verdicts(statuses, confidences)
