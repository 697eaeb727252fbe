"""Reads a folded name into letters, plain words and terms.

A term is a word, or an affix, with a known sense: a kind of place, a quality or a number.
"""

from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from positions cimport count_bits, highest_bit, lowest_bit, span

cdef enum:
    MAX_LETTERS = 63  # so that a set of positions fits one machine word
    SYMBOLS = 32  # 0 is a boundary, 1 to 26 are letters, and 27 is any digit
    WORD_BITS = 16
    WORD_PROBES = 4
    UNSEEN_RARITY = 255
    LATIN_STYLES = 16  # spelling styles; any other script is the style LATIN_STYLES + script
    STYLES = 32
    AFFIX_ROUNDS = 2
    SHORTEST_STEM = 2
    FIRST_DIGIT_NUMBER = 1  # 0 means no number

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
    uint16_t number
    uint16_t role

ctypedef struct WordSlot:
    uint32_t check
    uint16_t sense
    uint16_t rarity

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
    uint8_t letters[MAX_LETTERS + 17]  # without spaces; the rest lets loads run over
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
    """`text` is folded, with at most MAX_LETTERS letters; `script` is 0 for Latin."""
    cdef int i, start, end, count = 0
    cdef uint64_t starts = 0, digits = 0, ends
    cdef uint8_t letter
    for i in range(length):
        letter = name.letters[count] = text[i]
        starts |= <uint64_t>(letter == c" ") << count
        digits |= <uint64_t>(<uint8_t>(letter - c"0") < 10) << count
        count += letter != c" "
    starts = (1 | starts | digits ^ digits << 1) & span(0, count)
    name.length, name.starts = count, starts
    name.word_count = name.term_count = name.core = 0
    start, ends = 0, (starts | 1ull << count) & ~1ull
    while ends:
        end = lowest_bit(ends)
        if digits >> start & 1:
            read_number(name, start, end)
        else:
            read_word(vocabulary, name, start, end)
        start, ends = end, ends & (ends - 1)
    read_style(vocabulary, name, script)


cdef inline void read_number(Name* name, int start, int end) noexcept nogil:
    cdef uint64_t value = 0
    cdef int i
    for i in range(start, end):
        value = 10 * value + name.letters[i] - c"0"
    name.terms[name.term_count] = Term(
        span(start, end), 0, FIRST_DIGIT_NUMBER + value, 0, NUMBER, False
    )
    name.term_count += 1


cdef inline void read_word(
    const Vocabulary* vocabulary, Name* name, int start, int end
) noexcept nogil:
    cdef uint64_t hash = word_hash(name.letters + start, end - start)
    cdef const WordSlot* slots = vocabulary.slots + (hash >> (64 - WORD_BITS))
    cdef uint32_t found = UNSEEN_RARITY, entry
    cdef Term* term
    cdef int probe
    for probe in range(WORD_PROBES):
        entry = <uint32_t>slots[probe].sense << 16 | slots[probe].rarity
        found = entry if slots[probe].check == <uint32_t>(hash >> 16) else found
    if found >> 16:
        add_term(name, vocabulary.senses + (found >> 16), span(start, end), False)
        term = name.terms + name.term_count - 1
        if term.number and end - start == 1 and end == name.length:
            term.role, term.kinds = NUMBER, 0  # a last lone letter is a label, not a particle
    else:
        name.words[name.word_count] = Word(span(start, end), hash, found)
        name.word_count += 1
        name.core |= span(start, end)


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
    cdef int16_t scores[LATIN_STYLES]
    cdef const int16_t* weights = vocabulary.style_weights
    cdef uint64_t left = name.core if name.core else span(0, name.length)
    cdef uint32_t symbol, pair, previous = 0
    cdef int i, style, best = -32768 * LATIN_STYLES
    memcpy(scores, weights, sizeof(scores))
    while left:
        i = lowest_bit(left)
        symbol = symbol_of(name.letters[i])
        pair = (0 if name.starts >> i & 1 else previous) * SYMBOLS + symbol
        for style in range(LATIN_STYLES):
            scores[style] += weights[pair * LATIN_STYLES + style]
        previous, left = symbol, left & (left - 1)
    for style in range(LATIN_STYLES):
        scores[style] += weights[previous * SYMBOLS * LATIN_STYLES + style]
    for style in range(LATIN_STYLES):
        best = max(best, scores[style] * LATIN_STYLES + style)
    name.style = LATIN_STYLES + script if script else best & (LATIN_STYLES - 1)
    for style in range(LATIN_STYLES):
        name.style_scores[style] = scores[style] - (best >> 4)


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
