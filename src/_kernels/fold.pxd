"""Folding: any name to lower-case ASCII letters, digits and single spaces."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from stage cimport Text, char_t

cdef enum:
    PIECE_LETTERS = 7  # the most bytes that one code point folds to
    # The fields of Piece.about.
    LENGTH_MASK = 7
    SCRIPT_SHIFT = 3
    SCRIPT_MASK = 15
    MAY_JOIN = 128  # some rule joins this piece to the one before it
    # Places in topomatch.folding.SCRIPTS.
    LATIN = 1
    KANA = 12
    HAN = 13

ctypedef struct Piece:
    uint8_t letters[PIECE_LETTERS]
    uint8_t about

ctypedef struct FoldTable:
    const uint16_t* index  # code point to piece; piece 0 is a space
    uint32_t index_size
    const Piece* pieces
    const uint64_t* rules  # ascending: first piece << 32 | second piece << 16 | joined piece
    uint32_t rule_count

ctypedef struct Folded:
    int length
    uint32_t scripts  # a bit for each script met


cdef inline uint32_t piece_of(const FoldTable* table, char_t char) noexcept nogil:
    return table.index[char] if char < table.index_size else 0


cdef inline uint32_t script_of(const Piece* piece) noexcept nogil:
    return (piece.about >> SCRIPT_SHIFT) & SCRIPT_MASK


cdef inline uint32_t joined(const FoldTable* table, uint64_t first, uint64_t second) noexcept nogil:
    """The piece that replaces these two, or 0."""
    cdef uint64_t key = first << 16 | second
    cdef const uint64_t* rule = table.rules
    cdef uint32_t half, left = table.rule_count
    while left > 1:
        half = left // 2
        rule += half if rule[half] >> 16 <= key else 0
        left -= half
    return rule[0] & 0xFFFF if left and rule[0] >> 16 == key else 0


cdef inline Folded fold(const FoldTable* table, Text text, uint8_t* out) noexcept nogil:
    """Writes the folded text to `out`, which holds PIECE_LETTERS * text.length + 1 bytes."""
    cdef const Piece* piece
    cdef Py_ssize_t i
    cdef uint32_t number, both, previous = 0, scripts = 0
    cdef int length, end = 0, start = 0
    cdef bint is_space, after_space = True
    for i in range(text.length):
        number = piece_of(table, text.chars[i])
        piece = table.pieces + number
        if piece.about & MAY_JOIN:
            both = joined(table, previous, number)
            if both:
                number, piece, end = both, table.pieces + both, start
        length = piece.about & LENGTH_MASK
        scripts |= 1u << script_of(piece)
        if length:
            memcpy(out + end, piece, sizeof(Piece))
            is_space = number == 0
            previous, start = number, end
            end += length - (is_space & after_space)
            after_space = is_space
    return Folded(end - (after_space and end > 0), scripts)
