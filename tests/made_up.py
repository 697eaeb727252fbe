"""Seeded random names. Small alphabets make matches, repeats and swaps common."""

import random

ALPHABETS = [
    "ab",
    "abc ",
    "abcdefgh  ",
    "aAbB. -",
    "aeéÉèñßİΣσ\u0301 \u00a0\u2013",
    "абвгОмск \u3000",
    "東京大阪서울성 ",
    "a𠮷吉𐐀𐐨\0\uffff ",
]


def name(rng, length, alphabet):
    return "".join(rng.choices(alphabet, k=length))


def misspelt(rng, text, alphabet):
    chars = list(text)
    for _ in range(rng.randint(0, 3)):
        at = rng.randrange(len(chars) + 1)
        chars[at : at + 2] = rng.choice(
            [chars[at : at + 2][::-1], chars[at + 1 : at + 2], rng.choices(alphabet, k=2)]
        )
    return "".join(chars)


def pairs(seed, count, lengths):
    """Two lists. Half of the pairs are a name and a misspelling of it."""
    rng = random.Random(seed)
    a, b = [], []
    for _ in range(count):
        alphabet = rng.choice(ALPHABETS)
        a.append(name(rng, rng.choice(lengths), alphabet))
        other = name(rng, rng.choice(lengths), alphabet)
        b.append(other if rng.random() < 0.5 else misspelt(rng, a[-1], alphabet)[:1024])
    return a, b
