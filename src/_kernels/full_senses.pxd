"""Sets aside what two names share, word for word or sense for sense, and finds their conflicts."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from full_positions cimport count_bits, lowest_bit, span
from full_words cimport KIND, MAX_LETTERS, NUMBER, PARTICLE, QUALITY, Name, Term

cdef enum:
    # The low bits of Sense.kinds are kinds of settlement and of administrative unit.
    INHABITED_KINDS = 0xFF

ctypedef struct Rest:
    # What is left of one name.
    uint64_t letters
    uint64_t core  # its letters that tell it from others
    uint64_t kinds
    uint32_t word_qualities
    uint32_t affix_qualities
    int number_strength  # 0 for none, 1 for a word that may be a number, 2 for a sure one
    int qualities  # count, leaving out affixes and words that may be particles
    uint8_t roles[MAX_LETTERS + 16]  # of letters outside the core; those in it are PLAIN

ctypedef struct Shared:
    int word_letters
    int word_rarity
    int term_letters
    int kinds
    bint numbers_reordered


cdef inline Shared set_aside(
    const Name* a, const Name* b, Rest* rest_a, Rest* rest_b
) noexcept nogil:
    cdef Shared shared = Shared(0, 0, 0, 0, False)
    cdef uint64_t order_a = set_terms_aside(a, b, rest_a, &shared)
    cdef uint64_t order_b = set_terms_aside(b, a, rest_b, &shared)
    cdef uint64_t mine, theirs
    cdef int i, j
    shared.numbers_reordered = order_a != order_b
    for i in range(a.word_count):
        for j in range(b.word_count):
            if a.words[i].hash != b.words[j].hash:
                continue
            mine, theirs = a.words[i].letters & rest_a.core, b.words[j].letters & rest_b.core
            if mine and count_bits(mine) == count_bits(theirs):
                drop(rest_a, mine)
                drop(rest_b, theirs)
                shared.word_letters += count_bits(mine)
                shared.word_rarity += a.words[i].rarity
    return shared


cdef inline void drop(Rest* rest, uint64_t letters) noexcept nogil:
    rest.letters &= ~letters
    rest.core &= ~letters


cdef inline uint64_t set_terms_aside(
    const Name* name, const Name* other, Rest* rest, Shared* shared
) noexcept nogil:
    """Returns a hash of the sure numbers that both names have, in this name's order."""
    cdef uint64_t kinds = 0, order = 0, letters
    cdef uint32_t qualities = 0
    cdef const Term* term
    cdef int i, j
    cdef bint same_number, same_qualities
    rest.letters, rest.core = span(0, name.length), name.core
    rest.kinds = rest.word_qualities = rest.affix_qualities = 0
    rest.number_strength = rest.qualities = 0
    if not name.term_count:
        return 0
    for j in range(other.term_count):
        kinds |= other.terms[j].kinds
        qualities |= other.terms[j].qualities
    for i in range(name.term_count):
        term = name.terms + i
        same_number = False
        if term.number:
            for j in range(other.term_count):
                if other.terms[j].number == term.number:
                    same_number = True
                    if term.role == other.terms[j].role == NUMBER:
                        order = order * 1000003 + term.number
        if term.is_affix:
            rest.affix_qualities |= term.qualities & ~qualities
        else:
            rest.word_qualities |= term.qualities & ~qualities
        same_qualities = term.qualities and not term.qualities & ~qualities
        if same_number or same_qualities or term.kinds & kinds:
            drop(rest, term.letters)
            shared.term_letters += count_bits(term.letters)
            shared.kinds += term.role == KIND
            continue
        if term.number:
            rest.number_strength = max(rest.number_strength, 1 + (term.role == NUMBER))
        rest.qualities += term.role == QUALITY and not term.is_affix
        if term.role == KIND:
            rest.kinds |= term.kinds
        letters = term.letters
        while letters:
            # An affix may be a false split, so it has roles of its own.
            rest.roles[lowest_bit(letters)] = term.role + PARTICLE * term.is_affix & 7
            letters &= letters - 1
    if not name.core:  # in Spring Creek, a term is what tells the place from others
        rest.core = rest.letters
    return order


cdef inline bint are_opposed(uint32_t a, uint32_t b) noexcept nogil:
    """Whether each side has a quality on one axis: compass, colour, height, size, age or side."""
    return axes_of(a) & axes_of(b) != 0


cdef inline uint32_t axes_of(uint32_t qualities) noexcept nogil:
    """A bit for each axis: the two low bytes are one each, and so is each later half byte."""
    qualities |= qualities >> 2
    qualities |= qualities >> 1
    return (qualities | qualities >> 4 & 0x0101) & 0x11110101
