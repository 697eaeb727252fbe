"""Sorts a name's tokens, and joins them again."""

from libc.stdint cimport uint64_t
from stage cimport Text, char_t
from tokens cimport Name, Token, append_with, first_difference, text_of


cdef inline int _compare(const Token* x, const Token* y) noexcept nogil:
    cdef Py_ssize_t at, shorter = min(x.length, y.length)
    if x.chars[0] != y.chars[0] or x.chars == y.chars:
        return <int>x.chars[0] - <int>y.chars[0]
    at = first_difference(x.chars, y.chars, shorter)
    if at >= shorter:
        return x.length - y.length
    return <int>x.chars[at] - <int>y.chars[at]


cdef inline bint _sort_by_openings(Name name) noexcept nogil:
    """Sorts up to eight tokens with no branch on their order, unless two of them open alike."""
    cdef Token[8] tokens
    cdef uint64_t[8] keys
    cdef uint64_t key, ranks = 0  # a byte for each token
    cdef bint has_tie = False
    cdef int i, j
    for i in range(name.count):
        tokens[i] = name.tokens[i]
        key = <uint64_t>tokens[i].chars[0] << 32
        keys[i] = key = key | (tokens[i].chars[1] + 1) * (tokens[i].length > 1)
        for j in range(i):
            has_tie |= key == keys[j]
            ranks += <uint64_t>1 << 8 * (j + (i - j) * (key > keys[j]))
    if has_tie:
        return False
    for i in range(name.count):
        name.tokens[ranks & 255] = tokens[i]
        ranks >>= 8
    return True


cdef inline int sort_distinct(Name name) noexcept nogil:
    """Sorts by code point, folds equal tokens into `repeats`, and says how many are left."""
    cdef Token* tokens = name.tokens
    cdef Token token
    cdef int i, j, place, order, kept = 1
    if name.count == 1 or (name.count <= 8 and _sort_by_openings(name)):
        return name.count
    for i in range(1, name.count):
        token = tokens[i]
        place = 0
        for j in range(kept):
            order = _compare(&tokens[j], &token)
            if order == 0:
                tokens[j].repeats += 1
                break
            place += order < 0
        else:
            for j in range(kept, 0, -1):
                tokens[j] = tokens[j - (j > place)]
            tokens[place] = token
            kept += 1
    return kept


cdef inline Text join(Name name, char_t* room) noexcept nogil:
    """The tokens, each as often as it repeats, with one space between."""
    cdef char_t* end = room
    cdef int i, _repeat
    for i in range(name.count):
        for _repeat in range(name.tokens[i].repeats):
            end = append_with(end, text_of(name.tokens[i]), 32)
    return Text(room, end - room - 1)
