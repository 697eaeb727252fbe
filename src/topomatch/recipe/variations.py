"""Ways to turn one labelled pair into another, by adding words or changing spellings."""

import random
from collections import defaultdict

from topomatch.folding import Folder
from topomatch.recipe.vocabulary import AXES, INHABITED, NATURAL, read_list, roman, seed_words

Pair = tuple[str, str, bool]

COMMON_KINDS = ("river", "mountain", "lake", "island", "valley", "village", "church", "well")
NUMBERED = ("Ward", "District", "Sector", "Zone", "Region", "Block", "Camp", "Area", "Unit")
ENDINGS = ("", "a", "e", "o", "ia", "en", "es", "s", "um", "ne")
VOWELS = "aeiouy"
RESPELLINGS = (
    "u>ue o>oe a>ae a>aa ue>u oe>o c>k k>c ck>k ph>f f>ph v>w w>v i>y y>i j>y y>j s>z z>s "
    "ou>u u>ou oo>u ee>i ea>e th>t t>th kh>h sh>ch sh>sch ch>tch q>k x>ks gh>g ey>ie"
)
RULES = [(rule.split(">")[0], rule.split(">")[1]) for rule in RESPELLINGS.split()]


class Variations:
    def __init__(self, folder: Folder, seed: int) -> None:
        self.fold = folder.fold
        self.random = random.Random(seed)
        self.terms = seed_words(folder)
        self.words: defaultdict[str, list[str]] = defaultdict(list)
        for senses, words in read_list("words.txt"):
            if len(senses) == 1 or senses[0] in (*INHABITED, *NATURAL, "central"):
                for sense in senses:
                    self.words[sense] += map(self.fold, words)
        self.affixes: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for (languages, sense, *_), affixes in read_list("affixes.txt"):
            prefixes = [affix[:-1] for affix in affixes if affix.endswith("-")]
            self.affixes[languages.split(",")[0], sense] += prefixes
        self.kinds = [*INHABITED, *NATURAL, *COMMON_KINDS * 5]
        self.axes = [[q for q in axis if self.words[q]] for axis in (*AXES, AXES[0], AXES[2])]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def are_alike(self, a: str, b: str) -> bool:
        """Whether two names could be spellings of one another, and not a renaming."""
        a, b = self.fold(a), self.fold(b)
        return len(set(a) & set(b)) * 2 > len(set(a) | set(b)) - 2

    def _attach(self, pair: Pair, first: str, second: str) -> tuple[str, str]:
        in_front = self.chance(0.6)
        a = f"{first} {pair[0]}" if in_front else f"{pair[0]} {first}"
        in_front ^= first != second and self.chance(0.3)
        return a, f"{second} {pair[1]}" if in_front else f"{pair[1]} {second}"

    def _equivalents(self, sense: str) -> tuple[str, str]:
        first, second = self.random.choices(self.words[sense], k=2)
        return first, first if self.chance(0.55) else second

    def _same_twice(self, pair: Pair, probability: float) -> Pair:
        return (pair[0], pair[0], True) if pair[2] and self.chance(probability) else pair

    def with_kinds(self, pair: Pair) -> Pair:
        """Adds words such as lake: equivalent ones, one on one side only, or different ones."""
        label, kind, draw = pair[2], self.random.choice(self.kinds), self.random.random()
        first, second = self._equivalents(kind)
        if draw < (0.62 if label else 0.4):
            if self.chance(0.15):  # a spelling that the vocabulary lacks
                second = self._misspelled(second)
            pair = self._same_twice(pair, 0.25 * (first != second))
        elif draw < (0.85 if label else 0.72):
            pair, second = self._same_twice(pair, 0.3), ""
            label &= self.chance(0.85 if kind in INHABITED else 0.7)
        else:
            other = self.random.choice(self.kinds)
            pair, second = self._same_twice(pair, 0.3), self.random.choice(self.words[other])
            if not self.terms[first] & self.terms[second]:
                label &= self.chance(0.6 if {kind, other} <= set(INHABITED) else 0.2)
        if self.chance(0.15):
            first += " " + self.random.choice(("de", "of", "e", "al", "ye", "la", "del", "di"))
        return *self._attach(pair, first, second), label

    def with_qualities(self, pair: Pair) -> Pair:
        """Adds words such as north: equivalent ones, one on one side only, or opposed ones."""
        pair, draw = self._same_twice(pair, 0.5), self.random.random()
        quality, opposite = self.random.sample(self.random.choice(self.axes), 2)
        first, second = self._equivalents(quality)
        label = pair[2]
        if draw < 0.4:
            second, label = self.random.choice(self.words[opposite]), False
        elif draw < 0.55:
            second, label = "", label and self.chance(0.3)
        if self.chance(0.2):
            pair = self._bare(pair, self.random.choice(self.kinds))
        return *self._attach(pair, first, second), label

    def disguised(self, pair: Pair) -> Pair:
        """An unrelated pair, at times with generic words, or with a code in place of a name."""
        draw = self.random.random()
        if draw < 0.02:
            word = self.random.choice(NUMBERED) if self.chance(0.5) else ""
            return f"{word} {self._numeral(self.random.randint(1, 99))}", pair[1], False
        if draw < 0.03:
            return self.fold(pair[0])[: self.random.randint(1, 3)], pair[1], False
        return self.with_kinds(pair) if draw < 0.25 else pair

    def with_affixes(self, pair: Pair) -> Pair:
        """Joins opposed affixes to a name, as in Oberhausen and Unterhausen."""
        name = self.fold(pair[0])
        language = "chinese" if pair[0].islower() or name.endswith(("zhen", "xiang")) else "general"
        axis = [
            quality for quality in self.random.choice(self.axes) if self.affixes[language, quality]
        ]
        if len(axis) < 2:
            return pair
        first, second = (
            self.random.choice(self.affixes[language, quality])
            for quality in self.random.sample(axis, 2)
        )
        return first + name, second + name, False

    def _bare(self, pair: Pair, sense: str) -> Pair:
        """A match becomes a name of generic words alone, as in North Island."""
        sense = self.random.choice(self.axes[0]) if self.chance(0.2) else sense
        return (*self._equivalents(sense), True) if pair[2] else pair

    def with_numbers(self, pair: Pair) -> Pair:
        """Adds numbers: one written in two ways, one on one side only, or different ones."""
        pair, draw = self._same_twice(pair, 0.5), self.random.random()
        if pair[2] and self.chance(0.4):
            word = self.random.choice(NUMBERED)
            pair = (word, word, True)
        number = self.random.randint(1, self.random.choice((4, 12, 39, 300)))
        other, label = number, pair[2]
        if draw < 0.5:
            other = self.random.choice((number + 1, number * 10, self.random.randint(1, 39)))
            label &= other == number
        second = self._numeral(other)
        if draw > 0.88:
            second, label = "", label and self.chance(0.3)
        elif draw < 0.05:
            return *self._attach(pair, *self.random.sample("abcdfgh", 2)), False
        elif draw < 0.1 and other != number:
            return *self._attach(pair, f"{number} {other}", f"{other} {number}"), False
        return *self._attach(pair, self._numeral(number), second), label

    def _numeral(self, number: int) -> str:
        if self.chance(0.3) and number < 40:
            return roman(number)
        if self.chance(0.2) and self.words[str(number)]:
            return self.random.choice(self.words[str(number)])
        return self.random.choice(("{}", "{}", "{}", "{}", "{:02}", "No {}", "{}th")).format(number)

    def respelled(self, pair: Pair) -> Pair:
        """A name against a slip of the pen, or an older or foreign spelling."""
        name = other = self.fold(pair[0])
        for _ in range(1 + (len(name) > 7 and self.chance(0.4))):
            other = self._misspelled(other)
        is_syllabic = not pair[0].isascii() or pair[0].islower() or len(name) < 5
        return pair if is_syllabic or not other.replace(" ", "").isalpha() else (name, other, True)

    def _misspelled(self, name: str) -> str:
        if len(name) < 3:
            return name
        at, draw = self.random.randrange(1, len(name)), self.random.random()
        head, letter, tail = name[:at], name[at], name[at + 1 :]
        if draw < 0.1 and len(name) > 5:
            return name.rstrip(VOWELS) + self.random.choice(ENDINGS)
        if draw < 0.3:
            rules = [rule for rule in RULES if rule[0] in name]
            return name.replace(*self.random.choice(rules), 1) if rules else name + "e"
        if draw < 0.5:
            return head + tail[:1] + letter + tail[1:]
        if draw < 0.62:
            return head + tail
        if draw < 0.7:
            return head + letter * 2 + tail
        if letter in VOWELS:
            return head + self.random.choice(VOWELS) + tail
        return head + letter + "e" + tail

    def joined(self, pair: Pair, first: str, second: str) -> Pair:
        """Adds two forms of one name to the two sides of a pair."""
        a, b, label = pair
        if self.chance(0.65):
            return f"{first} {a}", f"{second} {b}", label
        return f"{a} {first}", f"{b} {second}", label
