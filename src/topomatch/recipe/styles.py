"""Learns to tell spelling styles apart, such as pinyin from romanised Arabic."""

import numpy as np
import polars as pl

from topomatch.folding import SCRIPTS
from topomatch.full import LATIN_STYLES, STYLES, SYMBOLS

# A style's code is its place here. Similar styles are neighbours, as trees split on the code.
COUNTRIES = {
    "english": "US GB AU CA IE NZ",
    "french": "FR",
    "romance": "ES MX IT PT BR AR CO PE RO",
    "germanic": "DE AT NL SE NO DK FI",
    "slavic": "RU UA BY BG PL CZ RS HR",
    "other": "ID PH TR NG CI TZ KE ET MY HU",
    "indian": "IN PK BD NP LK",
    "arabic": "IR AF IQ SY EG SA YE LB JO SD LY",
    "vowelless": "",
    "thai_letters": "",
    "thai": "TH LA",
    "vietnamese": "VN",
    "korean": "KR KP",
    "japanese": "JP",
    "wade_giles": "",
    "pinyin": "",
}
# The style of names in these scripts, once folded.
LETTER_FOR_LETTER = {
    "ARABIC": "vowelless",
    "HEBREW": "vowelless",
    "THAI": "thai_letters",
    "HANGUL": "korean",
    "HIRAGANA": "japanese",
    "CJK": "pinyin",
}
LANGUAGE_OF_STYLE = {
    **dict.fromkeys(["pinyin", "wade_giles", "han"], "chinese"),
    **dict.fromkeys(["korean", "hangul"], "korean"),
    **dict.fromkeys(["japanese", "kana"], "japanese"),
    **dict.fromkeys(["thai", "thai_letters"], "thai"),
}
STYLE_NAMES = (*COUNTRIES, *SCRIPTS, *[""] * (STYLES - LATIN_STYLES - len(SCRIPTS)))
STYLE_LANGUAGES = tuple(LANGUAGE_OF_STYLE.get(style, "general") for style in STYLE_NAMES)
WEIGHT_SCALE = 16
PRIOR_POWER = 0.5  # evens out the gazetteer's mix of countries


def learn_styles(names: pl.DataFrame) -> np.ndarray:
    """Naive Bayes weights. `names` has id, name, is_main, country, script and folded."""
    style_of = {code: style for style, codes in COUNTRIES.items() for code in codes.split()}
    is_chinese = pl.col("country").is_in(["CN", "TW"])
    letters = pl.col("folded").str.replace_all(" ", "", literal=True)
    # A name in another script gives its style to the Latin names with the same letters.
    spelled = pl.col("script").replace_strict(LETTER_FOR_LETTER, default=None)
    style = pl.coalesce(
        pl.when(is_chinese | (pl.col("script") != "CJK")).then(spelled).max().over("id", letters),
        pl.when(pl.col("script") != "LATIN").then(pl.lit("")),
        pl.when(is_chinese & pl.col("name").str.contains("^[A-Z].*-[a-z]")).then(
            pl.lit("wade_giles")
        ),
        pl.when("is_main").then(pl.col("country").replace_strict(style_of, default=None)),
    )
    labelled = names.select("folded", style=style)
    weights = np.zeros((SYMBOLS**2, LATIN_STYLES))
    for code, name in enumerate(COUNTRIES):
        folded = labelled.filter(style=name)["folded"].to_list()
        counts = _pair_counts(folded) + 0.1
        weights[:, code] = np.log(counts / counts.sum(1, keepdims=True)).ravel()
        weights[0, code] = PRIOR_POWER * np.log(len(folded) + 1)
    return np.round(WEIGHT_SCALE * weights).astype(np.int16)


def _pair_counts(folded: list[str]) -> np.ndarray:
    text = np.frombuffer(f" {' '.join(folded)} ".encode(), np.uint8).astype(np.int64)
    symbols = np.where(text > 96, text - 96, np.where(text == 32, 0, 27))
    pairs = symbols[:-1] * SYMBOLS + symbols[1:]
    return np.bincount(pairs, minlength=SYMBOLS**2).reshape(SYMBOLS, SYMBOLS)
