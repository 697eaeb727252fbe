"""Reads a column of match labels, however it is spelled."""

from typing import Any

import numpy as np

# With the words that spreadsheets in other languages save for TRUE and FALSE.
YES = ["1", "1.0", "1,0", "+1", "true", "t", "yes", "y", "match", "same"]
YES += ["wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "истина"]
NO = ["0", "0.0", "0,0", "false", "f", "no", "n", "no match", "non-match", "different"]
NO += ["no_match", "nonmatch", "non_match", "mismatch", "falsch", "faux", "falso", "onwaar", "ложь"]
NUMBERS = dict.fromkeys(YES, 1) | dict.fromkeys(NO, 0) | {"-1": -1, "-1.0": -1}


def parse_labels(labels: Any) -> np.ndarray:
    """True for each match. Takes booleans, 1 and 0 (or -1), and such words as TRUE and no."""
    values = np.asarray(labels, object if isinstance(labels, list | tuple) else None)
    if values.ndim != 1:
        raise ValueError("labels must be one column, with a value for each pair")
    if values.dtype.kind in "biuf":
        numbers = values
    else:
        texts = list(map(str, values.tolist()))
        meanings = {text: NUMBERS.get(text.strip().lower(), 2) for text in set(texts)}
        numbers = np.fromiter(map(meanings.__getitem__, texts), np.int8, len(texts))
    # Beside 0, a -1 tends to mean "not labelled yet".
    no_match = numbers == 0 if (numbers == 0).any() else numbers == -1
    unreadable = np.flatnonzero((numbers != 1) & ~no_match)
    if len(unreadable):
        row = unreadable[0]
        more = f" (and {len(unreadable) - 1:,} more)" if len(unreadable) > 1 else ""
        raise ValueError(
            f"cannot read the label {values[row : row + 1].tolist()[0]!r} in row "
            f"{row}{more}: use true and false, 1 and 0, or yes and no"
        )
    return numbers == 1


def match_class(classes: Any) -> int | None:
    """Which of two classes means a match, or None if they do not say."""
    try:
        first, second = parse_labels(classes)
    except ValueError:
        return None
    return None if first == second else int(second)
