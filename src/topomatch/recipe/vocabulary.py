"""Builds the tables of words and affixes: seed lists, learned equivalents and rarity."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from importlib import resources
from itertools import permutations
from string import ascii_lowercase

import numpy as np

from topomatch._kernels.full import hash_word
from topomatch.folding import Folder
from topomatch.full import ROLES, SYMBOLS, WORD_BITS, WORD_PROBES

# Each name's place is its bit. full_senses.pxd fixes the groups: the first eight kinds are
# inhabited, and qualities that exclude one another share a low byte or a later half byte.
INHABITED = ("village", "town", "district", "province", "country", "farm")
NATURAL = (
    *("river", "valley", "canal", "lake", "dam", "mountain", "island", "peninsula", "bay", "cape"),
    *("strait", "sea", "well", "falls", "station", "airport", "school", "church", "cemetery"),
    *("hospital", "castle", "port", "bridge", "park", "forest", "street", "pass", "rock", "beach"),
    *("marsh", "plain", "glacier", "cave", "ruin", "mine", "hotel", "tower", "office"),
)
KINDS = (*INHABITED, "", "", *NATURAL, "saint", "particle")
AXES = (
    ("north", "south", "east", "west", "central", "", "", ""),
    ("black", "white", "red", "green", "blue", "yellow", "", ""),
    ("upper", "lower", "middle", ""),
    ("big", "small", "front", "back"),
    ("new", "old", "", ""),
    ("left", "right", "inner", "outer"),
)
QUALITIES = tuple(quality for axis in AXES for quality in axis)
# In order of precedence: a pair uses the affixes of the later of its two languages.
LANGUAGES = ("general", "chinese", "korean", "japanese", "thai")
LETTER_NUMBERS = 60000  # Ward A and Ward B differ as Ward 1 and Ward 2 do
RARITY_SCALE = 14
MIN_PLACES = 4
MIN_EQUIVALENT_PLACES = 4
MIN_EQUIVALENT_SHARE = 0.3

Senses = frozenset[str]


def read_lines(name: str) -> list[str]:
    text = resources.files("topomatch.recipe").joinpath("data", name).read_text("utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def read_list(name: str) -> Iterator[tuple[list[str], list[str]]]:
    for line in read_lines(name):
        head, _, items = line.partition(":")
        yield head.split(), items.split()


def roman(number: int) -> str:
    ones = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
    return "x" * (number // 10) + ones[number % 10]


def seed_words(folder: Folder) -> dict[str, Senses]:
    words: defaultdict[str, Senses] = defaultdict(frozenset)
    for senses, spellings in read_list("words.txt"):
        for word in map(folder.fold, spellings):
            words[word] |= set(senses)
    for number in range(1, 40):
        words[roman(number)] |= {str(number)}
    for place, letter in enumerate(ascii_lowercase):
        if not any(map(str.isdigit, words[letter])):
            words[letter] |= {"particle", str(LETTER_NUMBERS + place)}
    return dict(words)


def learn_equivalents(places: list[set[str]], seeds: dict[str, Senses]) -> dict[str, Senses]:
    """Words that often take a seed word's place in otherwise equal names of one place."""
    swaps: Counter[tuple[str, Senses]] = Counter()
    for names in places:
        gaps = defaultdict(set)
        for words in (name.split() for name in names if re.fullmatch("[a-z]+ [a-z ]+", name)):
            for at, word in enumerate(words):
                gaps[" ".join(words[:at] + words[at + 1 :])].add(word)
        swaps.update(
            {
                (word, seeds[seed])
                for fillers in gaps.values()
                for word, seed in permutations(fillers, 2)
                if seed in seeds and word not in seeds and word.isalpha()
            }
        )
    counts = _place_counts(places)
    learned: dict[str, Senses] = {}
    for (word, senses), count in sorted(swaps.items(), key=lambda s: (-s[1], sorted(s[0][1]))):
        is_common = count >= max(MIN_EQUIVALENT_PLACES, MIN_EQUIVALENT_SHARE * counts[word])
        if is_common and _role(senses, word) in ("kind", "quality"):
            learned.setdefault(word, senses)
    return learned


def build_vocabulary(
    places: list[set[str]], terms: dict[str, Senses], style_languages: Iterable[str]
) -> dict[str, np.ndarray]:
    """`places` holds the folded names of each place."""
    senses = {(0, 0): 0}

    def number_of(names: Iterable[str], word: str) -> int:
        return senses.setdefault(_packed(frozenset(names), word), len(senses))

    # In the order of their slots, terms push one another along as little as possible.
    entries = [(word, number_of(terms[word], word), 0) for word in sorted(terms, key=hash_word)]
    for word, count in sorted(_place_counts(places).items(), key=lambda item: (-item[1], item[0])):
        if count >= MIN_PLACES and word not in terms and word.isalpha():
            entries.append(
                (word, 0, min(254, round(RARITY_SCALE * math.log2(len(places) / count))))
            )
    # Node 0 means no child; then come two roots for each language.
    nodes = [[0] * SYMBOLS for _ in range(1 + 2 * len(LANGUAGES))]
    ends: defaultdict[int, set[str]] = defaultdict(set)
    for (languages, *names), affixes in read_list("affixes.txt"):
        for language in languages.split(","):
            for affix in affixes:
                is_suffix = affix.startswith("-")
                root = 1 + 2 * LANGUAGES.index(language) + is_suffix
                ends[_insert(nodes, root, affix[:0:-1] if is_suffix else affix[:-1])].update(names)
    for node, meanings in ends.items():
        nodes[node][0] = 1 + (0 if "none" in meanings else number_of(meanings, ""))
    roots = np.array([1 + 2 * LANGUAGES.index(language) for language in style_languages])
    return {
        "word_slots": _hash_table(entries),
        "senses": np.array(list(senses), np.uint64),
        "affixes": np.array(nodes, np.uint16),
        "affix_roots": np.column_stack([roots, roots + 1]).astype(np.uint16),
    }


def _place_counts(places: list[set[str]]) -> Counter[str]:
    return Counter(word for names in places for word in set(" ".join(names).split()))


def _role(senses: Senses, word: str) -> str:
    is_number = any(map(str.isdigit, senses))
    if word in ("i", "v", "x"):
        return "particle" if word == "i" else "number"
    if senses & {"particle", "saint"}:
        return "particle"
    return "number" if is_number else "quality" if senses & set(QUALITIES) else "kind"


def _packed(senses: Senses, word: str) -> tuple[int, int]:
    """A Sense of full_words.pxd, as two 64-bit integers."""
    number = max((int(sense) + 1 for sense in senses if sense.isdigit()), default=0)
    kinds = sum(1 << KINDS.index(sense) for sense in senses if sense in KINDS)
    others = [sense for sense in senses if not sense.isdigit() and sense not in KINDS]
    qualities = sum(1 << QUALITIES.index(sense) for sense in others)
    return kinds, qualities | number << 32 | ROLES.index(_role(senses, word)) << 48


def _insert(nodes: list[list[int]], node: int, letters: str) -> int:
    for symbol in (ord(letter) - 96 for letter in letters):
        if not nodes[node][symbol]:
            nodes[node][symbol] = len(nodes)
            nodes.append([0] * SYMBOLS)
        node = nodes[node][symbol]
    return node


def _hash_table(entries: list[tuple[str, int, int]]) -> np.ndarray:
    """Earlier entries win; a rare word that finds no free slot counts as unseen."""
    slots = np.zeros(((1 << WORD_BITS) + WORD_PROBES, 2), np.uint32)
    for word, sense, rarity in entries:
        hashed = hash_word(word)
        first = hashed >> (64 - WORD_BITS)
        free = [slot for slot in range(first, first + WORD_PROBES) if not slots[slot, 1]]
        if free:
            slots[free[0]] = hashed >> 16 & 0xFFFFFFFF, sense | rarity << 16
        elif sense:
            raise RuntimeError(f"the word table has no room for {word}")
    return slots
