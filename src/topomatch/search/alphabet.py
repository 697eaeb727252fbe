"""What the index knows of letters: which sound alike, and how much each tells about a name.

The result is the Alphabet struct of index_key.pxd, and every saved index carries its own copy.
"""

from string import ascii_lowercase, digits

import numpy as np

from topomatch._kernels import index_build

# Consonants that transliteration turns into one another.
SOUNDS = ("bpfv", "dt", "ckgq", "szjx", "m", "n", "l", "r", digits)
# Letters that count as one in a pair of letters.
LIKENESSES = ("iy", "ou", "ckq", "sz", "vw")
# What aligning two letters of a group earns; a letter earns its weight against itself.
GAINS = {
    1: "aeiouy",
    2: "ei ou ae",
    3: "bpfvw csz jzg gkh xh xk xs mn lr ts tz tc jh jc dz qg cg js fh dj iyj uw ow uv",
    5: "bp bv fp fv vw dt ckq gk sz cs",
}
WEIGHTS = {7: ascii_lowercase + digits, 4: "aeiouw", 3: "hy"}
SYMBOLS = {letter: number + 1 for number, letter in enumerate(ascii_lowercase)}
SYMBOLS |= {digit: 27 + int(digit) % 5 for digit in digits}


def make_alphabet() -> np.ndarray:
    """An alphabet in which no word is common yet."""
    alphabet = np.zeros(index_build.ALPHABET_BYTES, np.uint8)
    symbol, sound, likeness, gain, _ = np.split(alphabet, np.cumsum([256, 32, 32, 32 * 32]))
    gain = gain.reshape(32, 32)
    symbol[[ord(letter) for letter in SYMBOLS]] = list(SYMBOLS.values())
    for number, group in enumerate(SOUNDS):
        sound[_symbols(group)] = number + 1
    likeness[:] = np.arange(32)
    for group in LIKENESSES:
        likeness[_symbols(group)] = SYMBOLS[group[0]]
    for value, groups in GAINS.items():
        for group in groups.split():
            gain[np.ix_(_symbols(group), _symbols(group))] = value
    for value, group in WEIGHTS.items():
        gain[_symbols(group), _symbols(group)] = value
    return alphabet


def mark_common_words(alphabet: np.ndarray, counts: np.ndarray, names: int) -> None:
    """A word is common if it is in one name of 2,000, such as "saint", "lake" or "district"."""
    bits = np.packbits(counts >= max(8, names // 2000), bitorder="little")
    alphabet[-len(bits) :] = bits


def _symbols(letters: str) -> list[int]:
    return [SYMBOLS[letter] for letter in letters]
