"""Takes a pair of names from raw text to an alignment, the same way whichever comes first."""

from libc.stdint cimport int16_t, uint8_t
from libc.string cimport memcmp, memmove, memset

from full_alignment cimport Alignment, align, embed, gather
from fold cimport HAN, LATIN, PIECE_LETTERS, Folded, FoldTable, fold, piece_of, script_of
from full_positions cimport count_bits, highest_bit
from full_senses cimport Rest, Shared, set_aside
from stage cimport MAX_LENGTH, Text, char_t
from full_kanji cimport KanjiTable
from full_words cimport MAX_LETTERS, Name, Vocabulary, read_affixes, read_name

cdef enum:
    LEAD_IN = 8  # letters that a long name keeps before the first difference
    TAIL = 23  # and from its end

ctypedef struct Tables:
    FoldTable fold
    Vocabulary vocabulary
    KanjiTable kanji
    const int16_t* vectors
    const int16_t* style_pairs  # log-odds, in fixed point, for each two styles

ctypedef struct Spelling:
    Text text
    Folded folded
    Name name
    Rest rest
    uint8_t bytes[PIECE_LETTERS * MAX_LENGTH + 1]

ctypedef struct Reading:
    Spelling* a  # the side with the shorter rest
    Spelling* b
    Shared shared
    int han_differences
    Alignment alignment
    Spelling sides[2]


cdef inline bint read_pair(const Tables* tables, Text a, Text b, Reading* pair) noexcept nogil:
    """False if the names are identical once folded, and then only `folded` and `bytes` are set."""
    cdef Spelling* first = &pair.sides[0]
    cdef Spelling* second = &pair.sides[1]
    spell(&tables.fold, a, first)
    spell(&tables.fold, b, second)
    pair.han_differences = 0
    if first.folded.scripts & second.folded.scripts & 1 << HAN:
        compare_han(&tables.fold, a, b, pair)
    if not pair.han_differences and are_identical(first, second):
        return False
    if comes_after(first, second):
        first, second = second, first
    if second.folded.length > MAX_LETTERS:
        shorten(first, second)
    read_spelling(tables, first)
    read_spelling(tables, second)
    read_affixes(&tables.vocabulary, &first.name, &second.name)
    pair.shared = set_aside(&first.name, &second.name, &first.rest, &second.rest)
    if count_bits(first.rest.letters) > count_bits(second.rest.letters):
        first, second = second, first
    pair.a, pair.b = first, second
    gather(&first.name, &first.rest, &pair.alignment.a)
    gather(&second.name, &second.rest, &pair.alignment.b)
    embed(tables.vectors, first.name.style, second.name.style, &pair.alignment.a)
    embed(tables.vectors, second.name.style, first.name.style, &pair.alignment.b)
    align(&pair.alignment)
    return True


cdef inline void spell(const FoldTable* table, Text text, Spelling* side) noexcept nogil:
    side.text, side.folded = text, fold(table, text, side.bytes)
    if not side.folded.length:  # only silent letters, such as a soft sign: its script stands in
        side.folded.length = 4
        memset(side.bytes, c"a" + highest_bit(side.folded.scripts | 1), 4)


cdef inline void read_spelling(const Tables* tables, Spelling* side) noexcept nogil:
    cdef int script = highest_bit(side.folded.scripts | 1)
    script = script if script > LATIN else 0
    read_name(&tables.vocabulary, side.bytes, side.folded.length, script, &side.name)


cdef inline bint comes_after(const Spelling* a, const Spelling* b) noexcept nogil:
    if a.folded.length != b.folded.length:
        return a.folded.length > b.folded.length
    cdef int order = memcmp(a.bytes, b.bytes, a.folded.length)
    return order > 0 if order else a.folded.scripts > b.folded.scripts


cdef inline bint are_identical(const Spelling* a, const Spelling* b) noexcept nogil:
    """Equal but for spaces, except that a space between two digits counts."""
    cdef int i = 0, j = 0
    while i < a.folded.length and j < b.folded.length:
        if a.bytes[i] == b.bytes[j]:
            i, j = i + 1, j + 1
        elif is_idle_space(a.bytes + i):
            i += 1
        elif is_idle_space(b.bytes + j):
            j += 1
        else:
            return False
    return i == a.folded.length and j == b.folded.length


cdef inline bint is_idle_space(const uint8_t* at) noexcept nogil:
    return at[0] == c" " and ((at - 1)[0] > c"9" or at[1] > c"9")


cdef inline void compare_han(const FoldTable* table, Text a, Text b, Reading* pair) noexcept nogil:
    """Different characters can fold to the same letters, so these are compared as written."""
    cdef char_t han[2][MAX_LENGTH]
    cdef int count_a = find_han(table, a, han[0]), count_b = find_han(table, b, han[1])
    cdef int i, shorter = min(count_a, count_b), forward = 0, backward = 0
    for i in range(shorter):
        forward += han[0][i] == han[1][i]
        backward += han[0][count_a - 1 - i] == han[1][count_b - 1 - i]
    pair.han_differences = shorter - max(forward, backward)


cdef inline int find_han(const FoldTable* table, Text text, char_t* out) noexcept nogil:
    cdef int i, count = 0
    for i in range(text.length):
        out[count] = text.chars[i]
        count += script_of(table.pieces + piece_of(table, text.chars[i])) == HAN
    return count


cdef inline void shorten(Spelling* a, Spelling* b) noexcept nogil:
    """Keeps, of long names, the part from their first difference on, and their ends."""
    cdef int same = 0
    while same < a.folded.length and a.bytes[same] == b.bytes[same]:
        same += 1
    keep_from(a, max(0, min(same - LEAD_IN, b.folded.length - MAX_LETTERS)))
    keep_from(b, max(0, min(same - LEAD_IN, b.folded.length - MAX_LETTERS)))


cdef inline void keep_from(Spelling* side, int start) noexcept nogil:
    cdef int length = side.folded.length - start
    memmove(side.bytes, side.bytes + start, length)
    if length > MAX_LETTERS:
        memmove(side.bytes + MAX_LETTERS - TAIL, side.bytes + length - TAIL, TAIL)
    side.folded.length = min(length, MAX_LETTERS)
