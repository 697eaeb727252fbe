"""The scripts of characters and names, read from Unicode's character names."""

import unicodedata
from collections import Counter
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


def main_script(name: str) -> str:
    """The script of most of a name's letters."""
    if name.isascii():
        return "LATIN"
    scripts = Counter(filter(None, map(script_name, name)))
    return max(scripts, key=scripts.__getitem__, default="LATIN")
