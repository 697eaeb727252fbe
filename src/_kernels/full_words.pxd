"""Reads a folded name into letters, plain words and terms.

A term is a word, or an affix, with a known sense: a kind of place, a quality or a number.
"""

from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from full_positions cimport count_bits, highest_bit, lowest_bit, span
from strips cimport strip, strip_of, strips

cdef enum:
    MAX_LETTERS = 63  # so that a set of positions fits one machine word
    SYMBOLS = 32  # 0 is a boundary, 1 to 26 are letters, and 27 is any digit
    WORD_BITS = 15
    WORD_PROBES = 4
    UNSEEN_RARITY = 255
    LATIN_STYLES = 16  # spelling styles; any other script is the style LATIN_STYLES + script
    STYLES = 32
    AFFIX_ROUNDS = 2
    SHORTEST_STEM = 2
    JAPANESE = 13  # two of the Latin styles
    PINYIN = 15

cdef enum Role:
    PLAIN
    KIND
    QUALITY
    NUMBER
    PARTICLE
    ROLES = 8

ctypedef struct Sense:
    uint64_t kinds
    uint32_t qualities
    uint16_t number  # 1 + its value, or 0
    uint16_t role

ctypedef struct WordSlot:
    uint32_t check
    uint32_t entry  # rarity << 16 | sense

ctypedef struct Vocabulary:
    const WordSlot* slots
    const Sense* senses  # sense 0 is none
    # A trie: a row of SYMBOLS children for each node. Column 0 holds 1 + its sense, or 0.
    const uint16_t* affixes
    const uint16_t* affix_roots  # for each style, the root for prefixes and that for suffixes
    const int16_t* style_weights  # for each pair of symbols, a weight for each Latin style

ctypedef struct Term:
    uint64_t letters
    uint64_t kinds
    uint64_t number
    uint32_t qualities
    uint16_t role
    bint is_affix

ctypedef struct Word:
    uint64_t letters
    uint64_t hash
    int rarity

ctypedef struct Name:
    uint8_t letters[2 * (MAX_LETTERS + 1)]  # without spaces; copies run into the second half
    int length
    int style
    int word_count
    int term_count
    uint64_t starts  # the first letter of each word
    uint64_t core  # the letters in no term
    int16_t style_scores[LATIN_STYLES]
    Word words[MAX_LETTERS]
    Term terms[MAX_LETTERS + 2 * AFFIX_ROUNDS]


cdef inline uint32_t symbol_of(uint8_t letter) noexcept nogil:
    return letter - 96 if letter > 96 else 27


cdef inline uint64_t word_hash(const uint8_t* letters, int length) noexcept nogil:
    cdef uint64_t chunk, mixed = length
    cdef int at
    for at in range(0, length, 8):
        memcpy(&chunk, letters + at, 8)
        chunk <<= 8 * max(0, at + 8 - length)
        mixed = (mixed ^ chunk ^ chunk >> 32) * 0x9E3779B97F4A7C15ull
    return mixed


cdef inline void read_name(
    const Vocabulary* vocabulary, const uint8_t* text, int length, int script, Name* name
) noexcept nogil:
    """`text` is folded, at most MAX_LETTERS long, and may be read past; `script` is 0 for Latin."""
    cdef uint64_t chunk, digits, symbols, starts, ends, bit_6 = 0, bit_4 = 0
    cdef int at, size
    for at in range(0, length | 15, 8):
        memcpy(&chunk, text + at, 8)
        bit_6 |= low_bits_of_bytes(chunk >> 6) << at
        bit_4 |= low_bits_of_bytes(chunk >> 4) << at
    # In ASCII, letters have bit 6, digits have bit 4 alone, and the space has neither.
    symbols = (bit_6 | bit_4) & span(0, length)
    digits = symbols & ~bit_6
    starts = symbols & (~(symbols << 1) | digits ^ digits << 1)
    ends = symbols & (~(symbols >> 1) | digits ^ digits >> 1)
    name.length = name.word_count = name.term_count = name.core = name.starts = 0
    while starts:
        at = lowest_bit(starts)
        size = lowest_bit(ends) + 1 - at
        starts, ends = starts & (starts - 1), ends & (ends - 1)
        memcpy(name.letters + name.length, text + at, MAX_LETTERS + 1)
        if digits >> at & 1:
            read_number(name, text + at, size)
        else:
            read_word(vocabulary, name, text + at, size, not starts)
        name.starts |= 1ull << name.length
        name.length += size
    read_style(vocabulary, name, script)


cdef inline uint64_t low_bits_of_bytes(uint64_t chunk) noexcept nogil:
    return (chunk & 0x0101010101010101ull) * 0x0102040810204080ull >> 56


cdef inline void read_number(Name* name, const uint8_t* digits, int size) noexcept nogil:
    cdef uint64_t value = 0
    cdef int i
    for i in range(size):
        value = 10 * value + digits[i] - c"0"
    name.terms[name.term_count] = Term(
        span(name.length, name.length + size), 0, value + 1, 0, NUMBER, False
    )
    name.term_count += 1


cdef inline void read_word(
    const Vocabulary* vocabulary, Name* name, const uint8_t* word, int size, bint is_last
) noexcept nogil:
    cdef uint64_t hash = word_hash(word, size), letters = span(name.length, name.length + size)
    cdef const WordSlot* slots = vocabulary.slots + (hash >> (64 - WORD_BITS))
    cdef uint32_t found = 0, check = <uint32_t>(hash >> 16)
    cdef Term* term = name.terms + name.term_count
    cdef int probe
    for probe in range(WORD_PROBES):
        found = max(found, slots[probe].entry & -<uint32_t>(slots[probe].check == check))
    if not found & 0xFFFF:
        name.words[name.word_count] = Word(letters, hash, found >> 16 if found else UNSEEN_RARITY)
        name.word_count += 1
        name.core |= letters
        return
    add_term(name, vocabulary.senses + (found & 0xFFFF), letters, False)
    # No name ends with a particle: there, "a" is a label and "sur" is south.
    if is_last and term.role == PARTICLE and (term.number or term.qualities):
        term.role, term.kinds = NUMBER if term.number else QUALITY, 0


cdef inline void add_term(
    Name* name, const Sense* sense, uint64_t letters, bint is_affix
) noexcept nogil:
    name.terms[name.term_count] = Term(
        letters, sense.kinds, sense.number, sense.qualities, sense.role, is_affix
    )
    name.term_count += 1
    name.core &= ~letters


cdef inline void read_style(const Vocabulary* vocabulary, Name* name, int script) noexcept nogil:
    """Naive Bayes over the pairs of letters in plain words."""
    cdef const strip* weights = strips(vocabulary.style_weights)
    cdef strip scores = weights[0]
    cdef uint64_t left = name.core if name.core else span(0, name.length), starts = name.starts
    cdef size_t i, symbol, previous = 0
    cdef int style, best = -32768 * LATIN_STYLES
    while left:
        i = lowest_bit(left)
        symbol = symbol_of(name.letters[i])
        scores += weights[(previous & (starts >> i & 1) - 1) * SYMBOLS + symbol]
        previous, left = symbol, left & (left - 1)
    strips(name.style_scores)[0] = scores = scores + weights[previous * SYMBOLS]
    for style in range(LATIN_STYLES):
        best = max(best, name.style_scores[style] * LATIN_STYLES + style)
    name.style = LATIN_STYLES + script if script else best & (LATIN_STYLES - 1)
    strips(name.style_scores)[0] = scores - strip_of(best >> 4)


cdef inline void read_affixes(const Vocabulary* vocabulary, Name* a, Name* b) noexcept nogil:
    """Both names use one list of affixes, so that equal spellings split equally."""
    cdef const uint16_t* roots = vocabulary.affix_roots + 2 * a.style
    if vocabulary.affix_roots[2 * b.style] > roots[0]:
        roots = vocabulary.affix_roots + 2 * b.style
    split_affixes(vocabulary, a, roots)
    split_affixes(vocabulary, b, roots)


cdef inline void split_affixes(
    const Vocabulary* vocabulary, Name* name, const uint16_t* roots
) noexcept nogil:
    cdef int _
    for _ in range(AFFIX_ROUNDS):
        if not split_affix(vocabulary, name, roots[1], -1):
            break
    for _ in range(AFFIX_ROUNDS):
        if not split_affix(vocabulary, name, roots[0], 1):
            break


cdef inline bint split_affix(
    const Vocabulary* vocabulary, Name* name, uint32_t node, int step
) noexcept nogil:
    """Makes a term of the longest affix at one end of the core, whatever spaces it has."""
    cdef uint64_t letters = 0, longest = 0
    cdef uint32_t found = 0, here
    cdef int at, _
    if not name.core:
        return False
    at = lowest_bit(name.core) if step > 0 else highest_bit(name.core)
    for _ in range(count_bits(name.core) - SHORTEST_STEM):
        node = vocabulary.affixes[node * SYMBOLS + symbol_of(name.letters[at])]
        if not node or not name.core >> at & 1:
            break
        letters |= 1ull << at
        here = vocabulary.affixes[node * SYMBOLS]
        found, longest = (here if here else found), (letters if here else longest)
        at += step
    if found > 1:
        add_term(name, vocabulary.senses + found - 1, longest, True)
    return found > 1
