"""The rule for each row's status. Its constants were fitted on the validation tasks of bench/."""

from typing import NamedTuple

import numpy as np

from topomatch.search.cascade import Facts, Ranking
from topomatch.search.index import Index
from topomatch.search.settings import USUAL_K, Settings

STATUSES = ("accepted", "review", "ambiguous", "no match")
ACCEPTED, REVIEW, AMBIGUOUS, NO_MATCH = range(4)
# Places tie if their names fold to the same letters and their scores are this close.
TIE = 0.02
# Among this many places, rivals count in full against a main name that equals the query.
LONG_LIST = 30_000
# How much more they count against another spelling of the main name, and any other name.
RESPELLING_DOUBT = 10
ALTERNATE_DOUBT = 100


class Verdicts(NamedTuple):
    statuses: np.ndarray
    confidences: np.ndarray


def judge(index: Index, ranking: Ranking, facts: Facts, settings: Settings) -> Verdicts:
    """Confidence is the best place's share of the evidence, against its rivals and chance."""
    count = len(ranking.scores)
    if not len(index.rows):
        return Verdicts(np.full(count, NO_MATCH), np.zeros(count))
    scores = np.fmax(ranking.scores[:, :USUAL_K], 0)
    best = scores[:, 0]
    evidence = (scores / np.maximum(1 - scores, 1e-4)) ** 2
    keys = index.keys_of(ranking.spellings[:, :USUAL_K])
    doubt = _doubt(index, ranking, facts, keys[:, 0], evidence[:, 1:].sum(axis=1))
    if settings.trust_exact:
        doubt[ranking.is_query[:, 0]] = 0

    ties = ((keys == keys[:, :1]) & (scores >= best[:, None] - TIE)).sum(axis=1)
    confidences = np.minimum(evidence[:, 0] / np.maximum(evidence[:, 0] + doubt, 1e-30), 1 / ties)
    is_clear = (best >= settings.accept) & (confidences >= settings.confidence)
    statuses = np.where(is_clear, ACCEPTED, REVIEW)
    statuses[ties > 1] = AMBIGUOUS
    statuses[~(ranking.scores[:, 0] >= settings.review)] = NO_MATCH
    return Verdicts(statuses, confidences)


def _doubt(
    index: Index, ranking: Ranking, facts: Facts, keys: np.ndarray, rivals: np.ndarray
) -> np.ndarray:
    """The evidence against each query's best place, whose name has the key in `keys`."""
    entries, is_query = ranking.entries[:, 0], ranking.is_query[:, 0]
    place_count = len(index.main_entries)
    pools = facts.pools * (place_count / len(index.rows))  # In places.
    # A short name in a long list may look right by chance. A filter removes only part of that
    # chance, since it keeps the names that are in the query's own language.
    chance = 4 * np.sqrt(pools * place_count) / np.maximum(facts.lengths, 1) ** 3
    if_similar = 1.4 * (rivals + chance)

    # An exact name misleads if the place meant is absent and has a namesake. The rivals tell how
    # crowded such names are in this gazetteer, and so how likely that is.
    main_spellings = index.spellings_of(index.main_entries[index.places[entries]])
    has_main_key = index.keys_of(main_spellings) == keys
    if_exact = rivals * (pools / LONG_LIST) ** 1.25
    if_exact *= np.where(has_main_key, RESPELLING_DOUBT, ALTERNATE_DOUBT) ** (
        main_spellings != ranking.spellings[:, 0]
    )
    if_exact[index.precedences[entries] < index.prominent] = 0

    is_respelt = facts.has_key & has_main_key
    if_similar[is_respelt] = np.minimum(if_similar, if_exact)[is_respelt]
    return np.where(is_query, if_exact, if_similar)
