"""Looks for the Japanese readings of a name's kanji in a romanised name.

Folding reads every Han character as Mandarin. So do many gazetteers, which list 大浦川 as
"da pu chuan" beside Ōura Gawa; such a syllable stands for all the kanji that give it.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from fold cimport HAN, KANA, LENGTH_MASK, FoldTable, Piece, piece_of, script_of
from full_words cimport JAPANESE, LATIN_STYLES, MAX_LETTERS, PINYIN, Name, word_hash
from full_positions cimport count_bits, lowest_bit
from stage cimport Text

cdef enum:
    STYLE_MARGIN = 64  # how far a style may trail the likeliest one and still be tried
    LETTER_SCORE = 64  # covered letters count first, then units

ctypedef struct KanjiReading:
    uint64_t key  # a code point, or the hash of a syllable; ascending
    uint64_t romaji  # up to seven letters, then their number in the top byte

ctypedef struct KanjiTable:
    const KanjiReading* readings
    Py_ssize_t count

ctypedef struct Coverage:
    double units
    double letters

ctypedef struct Search:
    uint8_t romaji[MAX_LETTERS + 9]
    int length
    int units
    int best[MAX_LETTERS + 1]  # the best score of the units so far on each start of the romaji


cdef inline bint may_be_kanji(const Name* name) noexcept nogil:
    cdef int words = count_bits(name.starts)
    cdef bint is_syllables = (words > 1) & (name.length <= 5 * words)
    return (name.style == LATIN_STYLES + HAN) | is_syllables & (name.style == PINYIN)


cdef inline bint may_be_romaji(const Name* name) noexcept nogil:
    if name.style >= LATIN_STYLES:
        return name.style == LATIN_STYLES + KANA
    return name.style != PINYIN and name.style_scores[<int>JAPANESE] > -STYLE_MARGIN


cdef inline int plain_romaji(const uint8_t* letters, int length, uint8_t* out) noexcept nogil:
    """Drops voicing, vowel length and what the systems of romanisation disagree on."""
    cdef const char* plain = b"ahttehkhiskrmnohkrstuwwkys"
    cdef uint8_t letter, last = 0
    cdef int i, count = 0
    for i in range(length):
        letter = letters[i]
        if (letter == c"h" or letter == c"y") and (last == c"s" or last == c"t"):
            continue
        if (letter == c"s" and last == c"t") or (letter == c"u" and last == c"o"):
            continue
        letter = plain[letter - c"a"] if letter >= c"a" else letter
        out[count] = letter
        count += letter != last
        last = letter
    return count


cdef inline Coverage read_as_japanese(
    const KanjiTable* table, const FoldTable* folds, Text text, const Name* name, const Name* other
) noexcept nogil:
    cdef Search search
    cdef const Piece* piece
    cdef uint64_t ends = (name.starts | 1ull << name.length) & ~1ull
    cdef int i, start = 0
    memset(&search, 0, sizeof(search))
    search.length = plain_romaji(other.letters, other.length, search.romaji)
    if name.style == PINYIN:
        while ends:
            i = lowest_bit(ends)
            add_unit(table, &search, word_hash(name.letters + start, i - start))
            start, ends = i, ends & (ends - 1)
    else:
        for i in range(text.length):
            piece = folds.pieces + piece_of(folds, text.chars[i])
            if script_of(piece) >= KANA and piece.about & LENGTH_MASK:
                add_unit(table, &search, text.chars[i])
            if search.units == MAX_LETTERS:
                break
    i = search.best[search.length]
    return Coverage(
        <double>(i % LETTER_SCORE) / max(1, search.units),
        <double>(i // LETTER_SCORE) / max(1, search.length),
    )


cdef inline void add_unit(const KanjiTable* table, Search* search, uint64_t key) noexcept nogil:
    cdef int before[MAX_LETTERS + 1]
    cdef Py_ssize_t middle, low = 0, high = table.count
    cdef uint64_t romaji, found, mask
    cdef int at, length
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if table.readings[middle].key < key else (low, middle)
    memcpy(before, search.best, sizeof(before))
    while low < table.count and table.readings[low].key == key:
        romaji = table.readings[low].romaji
        length = romaji >> 56 & 7
        mask = (1ull << 8 * length) - 1
        for at in range(search.length - length + 1):
            memcpy(&found, search.romaji + at, 8)
            if not (found ^ romaji) & mask:
                search.best[at + length] = max(
                    search.best[at + length], before[at] + LETTER_SCORE * length + 1
                )
        low += 1
    for at in range(search.length):
        search.best[at + 1] = max(search.best[at + 1], search.best[at])
    search.units += 1
