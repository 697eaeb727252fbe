"""Splits a batch of names into tokens, rewriting each character by a table on the way."""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy
from matches cimport CODE_POINTS
from stage cimport BATCH, BATCH_CHARS, SLACK, Text, char_t
from words cimport VECTOR_BYTES, byte_lanes, equal_bits, lowest_index, popcount, top_bits

cdef enum:
    # A table entry: the code point XOR its replacement, so that zero means "keep", then traits.
    CHAR_MASK = 0x1FFFFF
    TRAIT_SHIFT = 24
    SEPARATOR = 128  # ends a token
    LAST = 64  # ends a name
    WESTERN = 32  # Latin, digits and common punctuation; what matters is only that others are not
    ENDS_ABBREVIATION = 16  # a capital or a dot
    RESIZES = 1  # becomes no character or several; the entry holds an index into `expansions`
    END_OF_NAME = CODE_POINTS
    MAX_EXPANSION = 3

    INPUT_CHARS = BATCH_CHARS + 2 * BATCH + 64
    OUTPUT_CHARS = MAX_EXPANSION * INPUT_CHARS
    MAX_TOKENS = INPUT_CHARS >> 1

cdef enum:  # what a name holds
    HAS_WESTERN = 1
    HAS_OTHER = 2
    MAY_ABBREVIATE = 4

ctypedef struct CharTable:
    const uint32_t* entries  # one for each code point, then one for END_OF_NAME
    const uint32_t* expansions  # MAX_EXPANSION characters each, with their traits, zero-filled

ctypedef struct Token:
    const char_t* chars
    int32_t length
    int32_t repeats

ctypedef struct Name:
    Token* tokens
    int count
    int holds

ctypedef struct Tokens:
    # Side a of pair i is name 2 * i, and side b the next.
    int32_t first[2 * BATCH + 1]
    uint8_t holds[2 * BATCH]
    Token tokens[MAX_TOKENS]
    size_t joined_length
    char_t joined[INPUT_CHARS + SLACK]
    char_t chars[OUTPUT_CHARS + SLACK]
    uint8_t traits[OUTPUT_CHARS + SLACK]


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
    return Name(&tokens.tokens[first], tokens.first[index + 1] - first, tokens.holds[index])


cdef inline void gather(Tokens* out, const Text* a, const Text* b, int count) noexcept nogil:
    """Makes the names one stream, so that `split` has few branches to mispredict."""
    cdef char_t* end = out.joined
    cdef int i
    for i in range(count):
        end = append_with(end, a[i], END_OF_NAME)
        end = append_with(end, b[i], END_OF_NAME)
    for i in range(8):
        end[i] = 32
    out.joined_length = end - &out.joined[0]


cdef inline void split(Tokens* out, CharTable table) noexcept nogil:
    """Splits the gathered names; it can be called again with another table."""
    _find_tokens(out, _rewrite(out, table, out.joined_length))


cdef inline size_t _rewrite(Tokens* out, CharTable table, size_t length) noexcept nogil:
    """From `joined` to `chars` and `traits`; gives their length, filled up to 64 with spaces."""
    cdef uint32_t* marked = out.chars
    cdef const uint32_t* expansion
    cdef uint32_t entry, seen
    cdef size_t i, j, k
    for i in range(0, length, 8):
        seen = 0
        for k in range(8):
            entry = out.joined[i + k]
            marked[k] = entry = entry ^ table.entries[entry]
            seen |= entry
        if not seen & RESIZES << TRAIT_SHIFT:
            marked += 8
            continue
        for k in range(8):
            entry = out.joined[i + k] ^ table.entries[out.joined[i + k]]
            if not entry & RESIZES << TRAIT_SHIFT:
                marked[0] = entry
                marked += 1
                continue
            expansion = table.expansions + (entry & CHAR_MASK) * MAX_EXPANSION
            for j in range(<size_t>MAX_EXPANSION):
                marked[0] = expansion[j]
                marked += expansion[j] != 0
    for k in range(64):
        marked[k] = 32 | <uint32_t>SEPARATOR << TRAIT_SHIFT
    length = (marked - &out.chars[0] + 63) & ~63
    for i in range(length):
        out.traits[i] = out.chars[i] >> TRAIT_SHIFT
        out.chars[i] &= CHAR_MASK
    return length


cdef inline uint64_t _with_trait(const uint8_t* traits, uint8_t trait) noexcept nogil:
    """A bit for each of 64 characters."""
    cdef const byte_lanes* vectors = <const byte_lanes*>traits
    cdef uint64_t bits = 0
    cdef int k
    for k in range(64 // VECTOR_BYTES):
        bits |= top_bits((vectors[k] & trait) + <uint8_t>(128 - trait)) << k * VECTOR_BYTES
    return bits


cdef inline uint64_t _any_in_name(uint64_t bits, uint64_t lasts, uint64_t* carry) noexcept nogil:
    """Sets a name's last bit if any of its others is set: adding carries them up to there."""
    cdef uint64_t total = bits + carry[0] + ~lasts
    carry[0] = (bits | (~lasts & ~total)) >> 63
    return total & lasts


cdef inline void _find_tokens(Tokens* out, size_t length) noexcept nogil:
    cdef uint64_t inside, edges, lasts, last, western, other, abbreviates, was_inside = 0
    cdef uint64_t[3] carries = [0, 0, 0]
    cdef size_t at, start, edge_count = 0, names = 0
    cdef Token* token = out.tokens
    cdef const char_t* chars
    out.first[0] = 0
    for at in range(0, length, 64):
        chars = &out.chars[at]
        inside = ~_with_trait(&out.traits[at], SEPARATOR)
        edges = inside ^ (inside << 1 | was_inside)
        was_inside = inside >> 63
        lasts = _with_trait(&out.traits[at], LAST)
        western = _with_trait(&out.traits[at], WESTERN)
        other = _any_in_name(inside & ~western, lasts, &carries[0])
        western = _any_in_name(western, lasts, &carries[1])
        abbreviates = _any_in_name(
            _with_trait(&out.traits[at], ENDS_ABBREVIATION) & ~(inside >> 1), lasts, &carries[2]
        )
        while lasts:
            last = lasts & -lasts
            out.holds[names] = (
                ((western & last) != 0) * HAS_WESTERN
                | ((other & last) != 0) * HAS_OTHER
                | ((abbreviates & last) != 0) * MAY_ABBREVIATE
            )
            names += 1
            out.first[names] = (edge_count + popcount(edges & (last - 1)) + 1) >> 1
            lasts ^= last
        # Edges open and close tokens in turn. One that is still open gets its length next time.
        if edge_count & 1 and edges:
            token.length = chars + lowest_index(edges) - token.chars
            token += 1
            edge_count += 1
            edges &= edges - 1
        edge_count += popcount(edges)
        while edges:
            start = lowest_index(edges)
            edges &= edges - 1
            token[0] = Token(chars + start, lowest_index(edges | <uint64_t>1 << 63) - start, 1)
            token += edges != 0
            edges &= edges - 1
