"""One function for each metric: a float for two names, or a float64 array if either is a column.

Every metric is symmetric and lies in [0, 1]. A missing name gives NaN.
"""

from collections.abc import Callable
from typing import Any

from topomatch._kernels import single
from topomatch.engine import DAS_METRICS
from topomatch.pairwise import similarity


def _metric(name: str, summary: str) -> Callable[..., Any]:
    function = single.metric_function(name, similarity)
    function.__module__ = __name__
    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary + (" Takes `k` and `t`." if name in DAS_METRICS else "")
    return function


damerau_levenshtein = _metric(
    "damerau_levenshtein", "1 - optimal string alignment distance / the longer length."
)
jaro = _metric("jaro", "Jaro similarity.")
jaro_winkler = _metric("jaro_winkler", "Jaro, raised for a common prefix where it is above 0.7.")
jaro_winkler_reversed = _metric("jaro_winkler_reversed", "Jaro-Winkler of the reversed names.")
sorted_jaro_winkler = _metric("sorted_jaro_winkler", "Jaro-Winkler with the tokens sorted.")
permuted_jaro_winkler = _metric(
    "permuted_jaro_winkler", "The best Jaro-Winkler over every order of both names' tokens."
)
cosine_ngrams = _metric("cosine_ngrams", "Cosine of the sets of padded bigrams and trigrams.")
jaccard_ngrams = _metric("jaccard_ngrams", "Jaccard of the sets of padded bigrams and trigrams.")
dice_bigrams = _metric("dice_bigrams", "Dice of the sets of bigrams.")
jaccard_skipgrams = _metric("jaccard_skipgrams", "Jaccard of character pairs with gaps of 0 to 2.")
monge_elkan = _metric("monge_elkan", "The mean of each token's best Jaro-Winkler.")
soft_jaccard = _metric("soft_jaccard", "Jaccard of tokens, which match by their Jaro-Winkler.")
davis_de_salles = _metric(
    "davis_de_salles", "Token similarity without case or accents, and with abbreviations expanded."
)
levenshtein = _metric("levenshtein", "1 - Levenshtein distance / the longer length.")
jaccard_tokens = _metric("jaccard_tokens", "Jaccard of the sets of tokens.")
das_word = _metric("das_word", "DAS's word stage: tokens in order, compared place by place.")
das_sentence = _metric("das_sentence", "DAS's sentence stage: tokens found inside the other name.")
das_name = _metric("das_name", "DAS's name stage: each token's best credit against any other.")
das = _metric("das", "Kılınç's DAS, as reconstructed in the docs.")
