"""Builds the fold table from anyascii, with corrections for scripts that need context."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from topomatch.extras import require
from topomatch.folding import MAY_JOIN, PIECE_LETTERS, SCRIPT_SHIFT, SCRIPTS
from topomatch.scripts import script_name

TABLE_SIZE = 0x323B0  # the end of the ideographs; all later code points separate words
INDIC = range(0x900, 0xE00)
SCRIPT_OF_NAME = {"CJK": "han", "HIRAGANA": "kana", "KATAKANA": "kana", "LAO": "thai"}
NUKTA_OF = {block // 0x80: chr(block + 0x3C) for block in range(0x900, 0xB80, 0x80)}
APOSTROPHES = "'`´‘’‚‛′\"“”׳״"


def _spellings(text: str) -> dict[str, str]:
    return dict(item.split(":") for item in text.split())


# Arabic and Thai follow the letter-for-letter romanisations that gazetteers carry.
CORRECTIONS = _spellings(
    "ا:a ٱ:a ى:y ة:h ے:y ۀ:h ە:h א:a ב:b ו:w פ:p ף:p כ:k ך:k "
    "อ:x จ:c ญ:y ำ:a ํ: ใ:i ไ:i ึ:u ื:u ฤ:v ฦ:l ๆ: "
    "ं:n ँ:n ং:n ਂ:n ੰ:n ં:n च:ch छ:chh श:sh ष:sh ə:a ǝ:a ђ:dj ћ:c є:ye ー: ｰ: 々: ゝ: ヽ:"
)
SEQUENCES = _spellings(
    "й:y ї:yi ου:ou αυ:av ευ:ev μπ:b ντ:nt γγ:ng ու:u եւ:ev ג׳:j ג':j צ׳:ch צ':ch ז׳:zh ז':zh"
)


def build_fold_table() -> dict[str, np.ndarray]:
    """The arrays for a `Folder`."""
    sequences = _sequences()
    in_rules = {char for sequence in sequences for char in sequence if len(sequence) > 1}
    pieces = [b" \0\0\0\0\0\0\1"]
    numbers: dict[object, int] = {}

    def piece(key: object, letters: str, char: str, may_join: bool = False) -> int:
        if key not in numbers:
            letters = letters[:PIECE_LETTERS]
            about = len(letters) | _script(char) << SCRIPT_SHIFT | MAY_JOIN * may_join
            numbers[key] = len(pieces)
            pieces.append(letters.encode().ljust(PIECE_LETTERS, b"\0") + bytes([about]))
        return numbers[key]

    seconds = {char for sequence in sequences for char in sequence[1:]}
    index = np.zeros(TABLE_SIZE, np.uint16)
    for code in range(TABLE_SIZE):
        char = _plain(chr(code))
        letters = sequences.get(char, _letters(char))
        if char in in_rules:
            index[code] = piece(char, letters, char, char in seconds)
        elif letters != " ":
            index[code] = piece((letters, _script(char)), letters, char)
    rules = []
    for sequence in sorted((s for s in sequences if len(s) > 1), key=lambda s: (len(s), s)):
        both = piece(sequence, sequences[sequence], sequence[0])
        rules.append(numbers[sequence[:-1]] << 32 | numbers[sequence[-1]] << 16 | both)
    return {
        "fold_index": index,
        "fold_pieces": np.frombuffer(b"".join(pieces), np.uint8).reshape(-1, PIECE_LETTERS + 1),
        "fold_rules": np.array(sorted(rules), np.uint64),
    }


def _plain(char: str) -> str:
    """The character that stands for all its cases and widths, and for both kana."""
    parts = unicodedata.normalize("NFD", char)
    base, marks = parts[0], parts[1:]
    if marks and (marks == NUKTA_OF.get(ord(base) // 0x80) or script_name(char) == "GREEK"):
        return _plain(base)  # so that rules apply whether or not the marks are composed
    if char == "\u0345":  # a mark whose upper case is a letter
        return "\u0301"
    for other in (unicodedata.normalize("NFKC", char), char.upper().lower(), char.lower()):
        if len(other) == 1 and other != char and not (char.isascii() and char.islower()):
            is_same_kind = other.isalnum() == char.isalnum() or unicodedata.combining(other)
            if is_same_kind:
                return _plain(other)
    return chr(ord(char) - 0x60) if "ァ" <= char <= "ヶ" else char


def _script(char: str) -> int:
    name = script_name(unicodedata.normalize("NFKD", char)[0])
    if not name:
        return 0
    script = "indic" if ord(char) in INDIC else SCRIPT_OF_NAME.get(name, name.lower())
    return SCRIPTS.index(script if script in SCRIPTS else "other")


def _romanised(char: str) -> str:
    if char in CORRECTIONS:
        return CORRECTIONS[char]
    return re.sub("[^a-z0-9]", "", require("anyascii", "dev").anyascii(char).lower())


def _letters(char: str) -> str:
    """What one character folds to out of context; a space if it separates words."""
    category = unicodedata.category(char)
    if char in APOSTROPHES or (category == "Cf" and char != "\u200b"):
        return ""
    if category[0] not in "LMN":
        return " "
    parts = unicodedata.normalize("NFD", char)
    if parts != char:
        return "".join(SEQUENCES.get(part, _letters(_plain(part))) for part in parts)
    if category == "Nd":
        return str(unicodedata.digit(char))
    if category == "Lo" and not require("anyascii", "dev").anyascii(char) and ord(char) > 0x2E80:
        # With no known reading, arbitrary letters still tell such characters apart.
        return "q" + "".join(chr(ord("a") + digit) for digit in divmod(ord(char) % 676, 26))
    return _romanised(char) + "a" * _is_indic_consonant(char)


def _is_indic_consonant(char: str) -> bool:
    is_letter = ord(char) in INDIC and unicodedata.category(char) == "Lo"
    return is_letter and (
        "ක" <= char <= "ෆ" if char >= "\u0d80" else 0x15 <= ord(char) % 0x80 <= 0x39
    )


def _sequences() -> dict[str, str]:
    """Spellings of sequences, composed and decomposed, and of every start of one."""
    wanted = {**SEQUENCES, **dict(_kana()), **dict(_thai()), **dict(_indic())}
    sequences = {
        unicodedata.normalize(form, sequence): letters
        for sequence, letters in wanted.items()
        for form in ("NFC", "NFD")
    }
    for sequence in list(sequences):
        for end in range(2, len(sequence)):
            start = sequences.get(sequence[: end - 1], _letters(sequence[0]))
            sequences.setdefault(sequence[:end], start + _letters(sequence[end - 1]))
    return sequences


def _kana() -> Iterator[tuple[str, str]]:
    """Voiced syllables, and those that a small kana changes: ki + yo is kyo."""
    for char in map(chr, range(ord("か"), ord("ゔ") + 1)):
        letters = _romanised(char)
        yield char, letters
        if len(letters) > 1:
            for small in "ぁぃぅぇぉゃゅょ":
                vowel = _romanised(small)
                is_palatal = letters in ("shi", "chi", "ji")
                yield char + small, letters[:-1] + (vowel[-1] if is_palatal else vowel)


def _thai() -> Iterator[tuple[str, str]]:
    """Vowels that are written before the consonant that they follow in speech."""
    for vowels, consonants in (("เแโใไ", range(0xE01, 0xE2F)), ("ເແໂໃໄ", range(0xE81, 0xEAF))):
        for consonant in filter(str.isalpha, map(chr, consonants)):
            for vowel in vowels:
                yield vowel + consonant, _romanised(consonant) + _romanised(vowel)


def _indic() -> Iterator[tuple[str, str]]:
    """A vowel sign or virama replaces the a that a consonant carries."""
    for block in range(INDIC.start, INDIC.stop, 0x80):
        chars = [chr(code) for code in range(block, block + 0x80)]
        signs = [c for c in chars if re.search("VOWEL SIGN|VIRAMA|LAKUNA", unicodedata.name(c, ""))]
        yield from ((sign, _romanised(sign)) for sign in signs)
        for consonant in filter(_is_indic_consonant, chars):
            base = unicodedata.normalize("NFD", consonant)[0]
            for sign in signs:
                yield base + sign, _romanised(base) + _romanised(sign)
