"""The names and meanings of the features in features="full", in the order of full_evidence.pxd."""

from typing import NamedTuple


class Feature(NamedTuple):
    description: str
    direction: int = 0  # 1 if a higher value may never lower the score, -1 for the reverse


_PAIR = {
    "identical": Feature("the names are the same once folded", 1),
    "alignment": Feature("log-odds of a match from the learned alignment of letters", 1),
    "alignment_per_letter": Feature("the alignment's log-odds for each letter", 1),
    "language_agreement": Feature("how far the names look like one language (0 is fully)"),
    "style_low": Feature("code of one name's script or spelling style"),
    "style_high": Feature("code of the other name's script or spelling style"),
    "shared_word_letters": Feature("letters in words that both names have", 1),
    "shared_word_rarity": Feature("rarity of the words that both names have", 1),
    "shared_term_letters": Feature("letters in equivalent words, such as lake and ozero"),
    "shared_kinds": Feature("words for a kind of place that both names have"),
    "kind_conflict": Feature("the names give different kinds of place", -1),
    "lone_natural_kind": Feature("only one name has a word such as lake or station"),
    "lone_inhabited_kind": Feature("only one name has a word such as village or province"),
    "number_conflict": Feature("the names have different numbers", -1),
    "lone_number": Feature("a number that the other name lacks", -1),
    "quality_conflict": Feature("opposed words, such as north and south or upper and lower", -1),
    "lone_qualities": Feature("words such as north or old that the other name lacks", -1),
    "han_differences": Feature("Han characters that differ", -1),
    "kanji_read": Feature("share of kanji whose Japanese reading is in the other name", 1),
    "kanji_coverage": Feature("share of the other name that those readings cover", 1),
    "shorter_length": Feature("letters in the shorter name"),
    "longer_length": Feature("letters in the longer name"),
}
# These describe what is left of a name once shared words are set aside.
_SIDE = {
    "evidence": Feature("evidence from the letters of the {} name", 1),
    "worst_stretch": Feature("evidence from the worst stretch of the {} name", 1),
    "worst_start": Feature("evidence from the start of the {} name", 1),
    "worst_end": Feature("evidence from the end of the {} name", 1),
    "letters": Feature("distinctive letters left in the {} name"),
    "unaligned": Feature("letters of the {} name that align with nothing", -1),
    "unaligned_share": Feature("share of the {} name that aligns with nothing", -1),
    "words": Feature("distinctive words left in the {} name"),
    "worst_word_rarity": Feature("rarity of the worst-aligned word of the {} name"),
    "unaligned_rarity": Feature("rarity of what is not aligned in the {} name"),
}
METRICS = ("damerau_levenshtein", "jaro_winkler")

FEATURES = {
    **_PAIR,
    **{
        f"{side}_{name}": Feature(feature.description.format(side), feature.direction)
        for side in ("shorter", "longer")
        for name, feature in _SIDE.items()
    },
    **{f"folded_{name}": Feature(f"{name} of the folded names", 1) for name in METRICS},
    **{f"rest_{name}": Feature(f"{name} without the shared words", 1) for name in METRICS},
}
