"""The script of a character, read from its Unicode name."""

import unicodedata
from functools import cache

_WIDTHS = ("FULLWIDTH ", "HALFWIDTH ")


@cache
def script_name(char: str) -> str:
    """LATIN, CYRILLIC, CJK, HANGUL and so on; empty for what is not a letter."""
    if not char.isalpha() or unicodedata.category(char) == "Lm":
        return ""
    name = unicodedata.name(char, "")
    for width in _WIDTHS:
        name = name.removeprefix(width)
    return name.partition(" ")[0]
