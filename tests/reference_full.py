"""The slow, obvious version of features="full", for names of up to 63 folded characters."""

import re
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
import reference

from topomatch._kernels.full import hash_word
from topomatch.folding import SCRIPTS

PLAIN, KIND, QUALITY, NUMBER, PARTICLE = range(5)
AXES = (0xFF, 0xFF00, 0xF << 16, 0xF << 20, 0xF << 24, 0xF << 28)
JAPANESE, PINYIN, KANA, HAN = 13, 15, SCRIPTS.index("kana"), SCRIPTS.index("han")
BONUS = 8


class Folding:
    def __init__(self, tables):
        self.index, self.pieces = tables["fold_index"], tables["fold_pieces"]
        self.rules = {
            (r >> 32, r >> 16 & 0xFFFF): r & 0xFFFF for r in tables["fold_rules"].tolist()
        }

    def piece(self, char):
        return int(self.index[ord(char)]) if ord(char) < len(self.index) else 0

    def letters(self, piece):
        return self.pieces[piece, :7].tobytes().rstrip(b"\0").decode()

    def script(self, char):
        return int(self.pieces[self.piece(char), 7]) >> 3 & 15

    def fold(self, name):
        pieces = []
        for piece in map(self.piece, name):
            if pieces and (pieces[-1], piece) in self.rules:
                pieces[-1] = self.rules[pieces[-1], piece]
            elif self.letters(piece):
                pieces.append(piece)
        return " ".join("".join(map(self.letters, pieces)).split())


@dataclass
class Term:
    at: set
    kinds: int = 0
    qualities: int = 0
    number: int = 0
    role: int = NUMBER
    is_affix: bool = False


@dataclass
class Name:
    raw: str
    letters: str = ""
    starts: set = field(default_factory=set)
    words: list = field(default_factory=list)  # (text, positions, rarity)
    terms: list = field(default_factory=list)
    core: set = field(default_factory=set)


def symbol(letter):
    return ord(letter) - 96 if letter.isalpha() else 27


def term_of(tables, sense, at, is_affix=False):
    kinds, rest = tables["senses"][sense].tolist()
    return Term(at, kinds, rest & 0xFFFFFFFF, rest >> 32 & 0xFFFF, rest >> 48, is_affix)


def read(tables, raw, folded, script):
    name, words = Name(raw), re.findall("[a-z]+|[0-9]+", folded)
    for count, word in enumerate(words, 1):
        at = set(range(len(name.letters), len(name.letters) + len(word)))
        name.starts.add(len(name.letters))
        name.letters += word
        hashed = hash_word(word)
        slots = tables["word_slots"][hashed >> 49 :][:4].tolist()
        entry = max((e for check, e in slots if check == hashed >> 16 & 0xFFFFFFFF), default=0)
        if word.isdigit():
            name.terms.append(Term(at, number=(int(word) + 1) % 2**64))
        elif entry & 0xFFFF:
            term = term_of(tables, entry & 0xFFFF, at)
            if count == len(words) and term.role == PARTICLE and (term.number or term.qualities):
                term.role, term.kinds = NUMBER if term.number else QUALITY, 0
            name.terms.append(term)
        else:
            name.words.append((word, at, entry >> 16 if entry else 255))
            name.core |= at
    weights = tables["style_weights"].astype(int).reshape(32, 32, -1)
    scores, previous = weights[0, 0].copy(), 0
    for at in sorted(name.core) or range(len(name.letters)):
        scores += weights[0 if at in name.starts else previous, symbol(name.letters[at])]
        previous = symbol(name.letters[at])
    scores += weights[previous, 0]
    name.style = 16 + script if script > 1 else max(range(16), key=lambda s: (scores[s], s))
    name.scores = scores - scores.max()
    return name


def split_affix(tables, name, node, step):
    order, found = sorted(name.core)[::step], None
    for count, at in enumerate(order[:-2], 1):
        node = tables["affixes"][node, symbol(name.letters[at])]
        if not node or at != order[0] + step * (count - 1):
            break
        if tables["affixes"][node, 0]:
            found = tables["affixes"][node, 0] - 1, set(order[:count])
    if found and found[0]:
        name.terms.append(term_of(tables, *found, is_affix=True))
        name.core -= found[1]


def union(numbers):
    return int(np.bitwise_or.reduce(np.array([0, *numbers], np.uint64)))


def set_terms_aside(name, other):
    kinds, qualities = union(t.kinds for t in other.terms), union(t.qualities for t in other.terms)
    name.shared, name.left = [], []
    for t in name.terms:
        is_shared = t.kinds & kinds or (t.qualities and not t.qualities & ~qualities)
        is_shared = is_shared or (t.number and any(t.number == u.number for u in other.terms))
        (name.shared if is_shared else name.left).append(t)
    name.numbers = [
        t.number
        for t in name.terms
        for u in other.terms
        if t.number and t.number == u.number and t.role == u.role == NUMBER
    ]
    name.rest = name.core.union(*(t.at for t in name.left))
    name.rest_core = set(name.core or name.rest)
    name.kinds = union(t.kinds for t in name.left if t.role == KIND)
    name.qualities = union(t.qualities for t in name.terms) & ~qualities
    name.word_qualities = union(t.qualities for t in name.terms if not t.is_affix) & ~qualities
    name.strength = max((1 + (t.role == NUMBER) for t in name.left if t.number), default=0)


def vectors(tables, name, other):
    roles = {at: (t.role + 4 * t.is_affix) % 8 for t in name.left for at in t.at}
    symbols = [0, *(symbol(name.letters[at]) for at in sorted(name.rest)), 0]
    found = np.zeros((len(name.rest), 16), int)
    for i, at in enumerate(sorted(name.rest)):
        before, own, after = symbols[i : i + 3]
        is_end = at + 1 in name.starts or at + 1 == len(name.letters)
        place = 4 * (0 if at in name.rest_core else roles[at]) + 2 * (at in name.starts) + is_end
        contexts = (before, after, name.style, other.style, place)
        rows = [1024 * k + 32 * context + own for k, context in enumerate(contexts)]
        for k, context in enumerate((before, name.style)):
            rows.append(5120 + 4096 * k + (context * 1024 + own * 32 + after) * 40503 % 65536 // 16)
        found[i] = tables["vectors"][rows].sum(axis=0)
    return found


def align(tables, a, b):
    """Sets each side's `text`, `evidence` and `aligned`."""
    x, y = vectors(tables, a, b), vectors(tables, b, a)
    for name, found in ((a, x), (b, y)):
        name.text = "".join(name.letters[at] for at in sorted(name.rest))
        name.evidence, name.aligned = (-found[:, 15]).tolist(), set()
    rewards = (y * np.array([1] * 12 + [-1] * 3 + [0]) @ x.T + 16) // 32
    ending, best = np.zeros((2, len(y) + 1, len(x) + 1), int)
    for i, j in np.ndindex(len(y), len(x)):
        rewards[i, j] += BONUS * (a.text[j] == b.text[i])
        ending[i + 1, j + 1] = rewards[i, j] + max(ending[i, j] + BONUS, best[i, j])
        best[i + 1, j + 1] = max(ending[i + 1, j + 1], best[i, j + 1], best[i + 1, j])
    i, j, in_run = len(y), len(x), False
    while i and j:
        if in_run or best[i, j] == ending[i, j]:
            i, j = i - 1, j - 1
            in_run = ending[i, j] + BONUS > best[i, j]
            for name, at in ((a, j), (b, i)):
                name.evidence[at] += 2 * (rewards[i, j] + BONUS * in_run)
                name.aligned.add(sorted(name.rest)[at])
        elif best[i, j] == best[i - 1, j]:
            i -= 1
        else:
            j -= 1
    return 4 * best[-1, -1] - x[:, 15].sum() - y[:, 15].sum()


def side_features(name):
    evidence, missed = name.evidence, name.rest_core - name.aligned
    stretches = [min(accumulate(evidence[start:])) for start in range(len(evidence))]
    lost = [(len(at & missed), rarity) for _, at, rarity in name.words if at & missed]
    return {
        "evidence": sum(evidence) / 128,
        "worst_stretch": min([0, *stretches]) / 128,
        "worst_start": min([0, *accumulate(evidence)]) / 128,
        "worst_end": min([0, *accumulate(evidence[::-1])]) / 128,
        "letters": len(name.rest_core),
        "unaligned": len(missed),
        "unaligned_share": len(missed) / max(1, len(name.rest_core)),
        "words": len(name.rest_core & name.starts),
        "worst_word_rarity": max(lost, key=lambda item: item[0], default=(0, -1))[1],
        "unaligned_rarity": sum(count * rarity for count, rarity in lost),
    }


def plain_romaji(letters):
    plain = ""
    for letter in letters:
        if plain[-1:] + letter not in ("sh", "sy", "th", "ty", "ts", "ou"):
            letter = letter.translate(str.maketrans("bcdfgjlpqvxz", "htthksrhkwks"))
            plain += letter * (letter != plain[-1:])
    return plain


def kanji_features(tables, folding, a, b):
    for name, other in ((a, b), (b, a)):
        syllables = re.findall("[a-z]+|[0-9]+", folding.fold(name.raw))
        is_romaji = (
            other.style < PINYIN and other.scores[JAPANESE] > -64
        ) or other.style == 16 + KANA
        if is_romaji and name.style == 16 + HAN:
            units = [ord(c) for c in name.raw if folding.script(c) >= KANA and folding.fold(c)]
        elif is_romaji and name.style == PINYIN and max(2, len(name.letters) / 5) <= len(syllables):
            units = list(map(hash_word, syllables))
        else:
            continue
        romaji, states = plain_romaji(other.letters), {(0, 0, 0)}  # end, letters, units
        for unit in units:
            packed = tables["kanji"][tables["kanji"][:, 0] == unit, 1].tolist()
            readings = [r.to_bytes(8, "little")[: r >> 56].decode() for r in packed]
            states |= {
                (romaji.index(reading, end) + len(reading), letters + len(reading), count + 1)
                for end, letters, count in states
                for reading in readings
                if reading in romaji[end:]
            }
        letters, count = max(state[1:] for state in states)
        return count / max(1, len(units)), letters / max(1, len(romaji))
    return 0, 0


def features(tables, folding, raw_a, raw_b):
    """A dict by feature name, or None for identical names."""
    han = [[c for c in raw if folding.script(c) == HAN] for raw in (raw_a, raw_b)]
    han_differences = min(
        sum(x != y for x, y in zip(han[0][::step], han[1][::step], strict=False))
        for step in (1, -1)
    )
    keys = sorted(
        (len(folded), folded, bits, raw)
        for raw in (raw_a, raw_b)
        for bits in [union(1 << folding.script(c) for c in raw)]
        for folded in [folding.fold(raw) or 4 * chr(96 + (bits | 1).bit_length())]
    )
    tight = {re.sub("(?<=[a-z]) | (?=[a-z])", "", key[1]) for key in keys}
    if len(tight) == 1 and not han_differences:
        return None
    a, b = (read(tables, raw, folded, bits.bit_length() - 1) for _, folded, bits, raw in keys)
    prefixes, suffixes = max(tables["affix_roots"][[a.style, b.style]].tolist())
    for name in (a, b):
        for root, step in ((suffixes, -1), (suffixes, -1), (prefixes, 1), (prefixes, 1)):
            split_affix(tables, name, root, step)
    set_terms_aside(a, b)
    set_terms_aside(b, a)
    shared_words = []
    for word, mine, rarity in a.words:
        for other, theirs, _ in b.words:
            if word == other and 0 < len(mine & a.rest_core) == len(theirs & b.rest_core):
                shared_words.append((len(mine & a.rest_core), rarity))
                for name, at in ((a, mine & a.rest_core), (b, theirs & b.rest_core)):
                    name.rest -= at
                    name.rest_core -= at
    a, b = sorted((a, b), key=lambda name: len(name.rest))
    styles, lengths = sorted((a.style, b.style)), sorted((len(a.letters), len(b.letters)))
    odds = (align(tables, a, b) + tables["style_pairs"][32 * styles[0] + styles[1]]) / 128
    natural = sum(bool(name.kinds) and not name.kinds & 0xFF for name in (a, b))
    values = {
        "identical": 0,
        "alignment": odds,
        "alignment_per_letter": odds / (len(a.rest) + len(b.rest) + 4),
        "language_agreement": max(a.scores + b.scores),
        "style_low": styles[0],
        "style_high": styles[1],
        "shared_word_letters": sum(letters for letters, _ in shared_words),
        "shared_word_rarity": sum(rarity for _, rarity in shared_words),
        "shared_term_letters": sum(len(t.at) for t in a.shared + b.shared),
        "shared_kinds": sum(t.role == KIND for t in a.shared + b.shared),
        "kind_conflict": 1 + natural if a.kinds and b.kinds else 0,
        "lone_natural_kind": natural > 0,
        "lone_inhabited_kind": bool((a.kinds | b.kinds) & 0xFF),
        "number_conflict": 2 if a.numbers != b.numbers else min(a.strength, b.strength),
        "lone_number": max(a.strength, b.strength),
        "quality_conflict": sum(
            any(x & axis and y & axis for axis in AXES)
            for x, y in ((a.qualities, b.qualities), (a.word_qualities, b.word_qualities))
        ),
        "lone_qualities": sum(t.role == QUALITY and not t.is_affix for t in a.left + b.left),
        "han_differences": han_differences,
        "shorter_length": lengths[0],
        "longer_length": lengths[1],
    }
    values["kanji_read"], values["kanji_coverage"] = kanji_features(tables, folding, a, b)
    for side, name in (("shorter", a), ("longer", b)):
        values |= {f"{side}_{key}": value for key, value in side_features(name).items()}
    for view, texts in (("folded", (a.letters, b.letters)), ("rest", (a.text, b.text))):
        for metric in ("damerau_levenshtein", "jaro_winkler"):
            values[f"{view}_{metric}"] = reference.similarity(*texts, metric)
    return values
