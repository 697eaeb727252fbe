"""Splits a batch of names into tokens, rewriting each character by a table on the way."""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy
from matches cimport CODE_POINTS
from stage cimport BATCH, BATCH_CHARS, SLACK, Text, char_t
from words cimport equal_bits, lowest_index

cdef enum:
    # A table entry: the code point XOR its replacement, so that zero means "keep", then traits.
    CHAR_MASK = 0x1FFFFF
    TRAIT_SHIFT = 24
    DROPPED = 1  # leaves no character behind
    SEPARATOR = 2  # ends a token
    LAST = 4  # ends a name
    CAPITAL = 8
    EXPANDS = 16  # the rest of the entry is an index into `expansions`
    END_OF_NAME = CODE_POINTS
    MAX_EXPANSION = 3

    INPUT_CHARS = BATCH_CHARS + 2 * BATCH
    MAX_TOKENS = INPUT_CHARS >> 1

ctypedef struct CharTable:
    const uint32_t* entries  # one for each code point, then one for END_OF_NAME
    const char_t* expansions  # MAX_EXPANSION code points each, zero-filled

ctypedef struct Token:
    const char_t* chars
    int32_t length
    int32_t repeats

ctypedef struct Name:
    Token* tokens
    int count

ctypedef struct Tokens:
    # Side a of pair i is name 2 * i, and side b the next. A name's tokens adjoin in `chars`.
    int32_t first[2 * BATCH + 1]
    Token tokens[MAX_TOKENS + 1]
    char_t chars[MAX_EXPANSION * INPUT_CHARS + SLACK]
    uint8_t traits[MAX_EXPANSION * INPUT_CHARS + SLACK]
    char_t joined[INPUT_CHARS + SLACK]
    uint32_t cuts[INPUT_CHARS + 1]


cdef inline char_t* append(char_t* end, const char_t* chars, Py_ssize_t length) noexcept nogil:
    """Copies in fixed steps, so up to 16 code points more are read and overwritten."""
    cdef Py_ssize_t i = 16
    memcpy(end, chars, 16 * sizeof(char_t))
    while i < length:
        memcpy(end + i, chars + i, 16 * sizeof(char_t))
        i += 16
    return end + length


cdef inline char_t* append_with(char_t* end, Text text, char_t closer) noexcept nogil:
    end = append(end, text.chars, text.length)
    end[0] = closer
    return end + 1


cdef inline Py_ssize_t first_difference(
    const char_t* x, const char_t* y, Py_ssize_t length
) noexcept nogil:
    """The first index where x and y differ; `length` or more if there is none."""
    cdef Py_ssize_t i = 0, run
    while True:
        run = lowest_index(~equal_bits(x + i, 1, y + i))
        i += run
        if run < 16 or i >= length:
            return i


cdef inline bint same_text(Text a, Text b) noexcept nogil:
    return a.length == b.length and first_difference(a.chars, b.chars, a.length) >= a.length


cdef inline Text text_of(Token token) noexcept nogil:
    return Text(token.chars, token.length)


cdef inline Name name_at(Tokens* tokens, int index) noexcept nogil:
    cdef int first = tokens.first[index]
    return Name(&tokens.tokens[first], tokens.first[index + 1] - first)


cdef inline Text unspaced(Name name) noexcept nogil:
    """A name's tokens as one text, provided that they have not been reordered."""
    cdef Token last = name.tokens[name.count - 1]
    return Text(name.tokens[0].chars, last.chars + last.length - name.tokens[0].chars)


cdef inline void split(
    Tokens* out, CharTable table, const Text* a, const Text* b, int count
) noexcept nogil:
    # All names go through each loop as one stream, which leaves no branch to mispredict.
    cdef char_t* end = out.joined
    cdef const char_t* expansion
    cdef uint32_t entry, traits, start = 0, stop
    cdef size_t i, k, written = 0, cuts = 0, tokens = 0, names = 0
    cdef char_t c
    for i in range(<size_t>count):
        end = append_with(end, a[i], END_OF_NAME)
        end = append_with(end, b[i], END_OF_NAME)

    for i in range(<size_t>(end - &out.joined[0])):
        c = out.joined[i]
        entry = table.entries[c]
        traits = entry >> TRAIT_SHIFT
        if traits >= EXPANDS:
            expansion = table.expansions + (entry & CHAR_MASK) * MAX_EXPANSION
            for k in range(<size_t>MAX_EXPANSION):
                out.chars[written], out.traits[written] = expansion[k], 0
                written += expansion[k] != 0
            continue
        out.chars[written] = (c ^ entry) & CHAR_MASK
        out.traits[written] = traits
        out.cuts[cuts] = written * 8 + (traits & LAST)
        written += ~traits & DROPPED
        cuts += (traits >> 1) & 1

    out.first[0] = 0
    for i in range(cuts):
        stop = out.cuts[i] >> 3
        out.tokens[tokens] = Token(&out.chars[start], stop - start, 1)
        tokens += stop != start
        start = stop
        out.first[names + 1] = tokens
        names += (out.cuts[i] & LAST) != 0


cdef inline int _compare(const Token* x, const Token* y) noexcept nogil:
    cdef Py_ssize_t shorter = min(x.length, y.length)
    cdef Py_ssize_t at = shorter
    if x.chars != y.chars:
        at = first_difference(x.chars, y.chars, shorter)
    if at >= shorter:
        return x.length - y.length
    return <int>x.chars[at] - <int>y.chars[at]


cdef inline int sort_distinct(Name name) noexcept nogil:
    """Sorts by code point, folds equal tokens into `repeats`, and says how many are left."""
    cdef Token* tokens = name.tokens
    cdef Token token
    cdef int i, j, place, order, kept = min(name.count, 1)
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


cdef inline uint64_t _shape_of(Tokens* tokens, int row) noexcept nogil:
    return 8 * min(name_at(tokens, 2 * row).count, 7) + min(name_at(tokens, 2 * row + 1).count, 7)


cdef inline void order_by_shape(Tokens* tokens, int count, int32_t* rows) noexcept nogil:
    """Lists the pairs by their numbers of tokens, so that loops over tokens are predictable."""
    cdef int32_t[64] starts
    cdef int row, shape, total = 0
    if count == 1:
        rows[0] = 0
        return
    for shape in range(64):
        starts[shape] = 0
    for row in range(count):
        starts[_shape_of(tokens, row)] += 1
    for shape in range(64):
        starts[shape], total = total, total + starts[shape]
    for row in range(count):
        shape = _shape_of(tokens, row)
        rows[starts[shape]] = row
        starts[shape] += 1
