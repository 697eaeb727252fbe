"""Seeded names and pairs for tests that need something to learn from."""

import numpy as np

SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]


def name(random):
    words = (
        "".join(random.choice(SYLLABLES, random.integers(2, 5)))
        for _ in range(random.integers(1, 3))
    )
    return " ".join(words).title()


def respelled(random, text, edits=2):
    letters = list(text)
    for at in random.integers(len(letters), size=edits):
        letters[at] = random.choice(["", "h", "y", "é", "ll"])
    return "".join(letters) + "n"


def labelled_pairs(count, seed=0):
    """Half are matches, and one label in ten is wrong."""
    random = np.random.default_rng(seed)
    a = [name(random) for _ in range(count)]
    b = [respelled(random, x) if at % 2 else name(random) for at, x in enumerate(a)]
    return a, b, (np.arange(count) % 2 == 1) ^ (random.random(count) < 0.1)
