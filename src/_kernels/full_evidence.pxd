"""Turns the reading of a pair into feature values. topomatch.full names and describes them."""

from libc.stdint cimport uint32_t, uint64_t

from full_alignment cimport COST_BITS, EVIDENCE_ONE, Alignment, Side
from full_kanji cimport Coverage, may_be_kanji, may_be_romaji, read_as_japanese
from full_positions cimport count_bits
from full_reading cimport Reading, Spelling, Tables
from full_senses cimport INHABITED_KINDS, Rest, are_opposed
from full_words cimport LATIN_STYLES, STYLES, Name

cdef enum:
    TILE = 8  # rows in a column of the output
    SIDE_FEATURES = 10
    EVIDENCE_FEATURES = 22 + 2 * SIDE_FEATURES


cdef inline double* put(double* column, double value) noexcept nogil:
    column[0] = value
    return column + TILE


cdef inline double in_log_odds(int evidence) noexcept nogil:
    return <double>evidence / <double>EVIDENCE_ONE


cdef inline int style_pair(const Reading* pair) noexcept nogil:
    cdef int a = pair.a.name.style, b = pair.b.name.style
    return min(a, b) * STYLES + max(a, b)


cdef inline int log_odds(const Tables* tables, const Reading* pair) noexcept nogil:
    cdef const Alignment* found = &pair.alignment
    cdef int costs = found.a.cost + found.b.cost
    return (found.reward << COST_BITS) - costs + tables.style_pairs[style_pair(pair)]


cdef inline void put_identical(double* out) noexcept nogil:
    """Identical names all get the values of one perfect match, and so the same score."""
    cdef int _
    out = put(out, 1)
    out = put(out, 10)
    out = put(out, 1)
    for _ in range(3, EVIDENCE_FEATURES):
        out = put(out, 0)


cdef inline void put_evidence(
    const Tables* tables, const Reading* pair, double* out
) noexcept nogil:
    cdef const Alignment* found = &pair.alignment
    cdef const Rest* a = &pair.a.rest
    cdef const Rest* b = &pair.b.rest
    cdef uint32_t all_a = a.word_qualities | a.affix_qualities
    cdef uint32_t all_b = b.word_qualities | b.affix_qualities
    cdef double odds = in_log_odds(log_odds(tables, pair))
    cdef int numbers = min(a.number_strength, b.number_strength)
    cdef Coverage kanji = japanese_reading(tables, pair)
    out = put(out, 0)
    out = put(out, odds)
    out = put(out, odds / (found.a.length + found.b.length + 4))
    out = put(out, language_agreement(&pair.a.name, &pair.b.name))
    out = put(out, min(pair.a.name.style, pair.b.name.style))
    out = put(out, max(pair.a.name.style, pair.b.name.style))
    out = put(out, pair.shared.word_letters)
    out = put(out, pair.shared.word_rarity)
    out = put(out, pair.shared.term_letters)
    out = put(out, pair.shared.kinds)
    out = put(out, (a.kinds != 0) & (b.kinds != 0) and 1 + is_natural(a) + is_natural(b))
    out = put(out, is_natural(a) | is_natural(b))
    out = put(out, (a.kinds | b.kinds) & INHABITED_KINDS != 0)
    out = put(out, 2 if pair.shared.numbers_reordered else numbers)
    out = put(out, max(a.number_strength, b.number_strength))
    out = put(out, are_opposed(all_a, all_b) + are_opposed(a.word_qualities, b.word_qualities))
    out = put(out, a.qualities + b.qualities)
    out = put(out, pair.han_differences)
    out = put(out, kanji.units)
    out = put(out, kanji.letters)
    out = put(out, min(pair.a.name.length, pair.b.name.length))
    out = put(out, max(pair.a.name.length, pair.b.name.length))
    out = put_side(out, pair.a, &found.a)
    out = put_side(out, pair.b, &found.b)


cdef inline double* put_side(double* out, const Spelling* side, const Side* found) noexcept nogil:
    cdef uint64_t core = side.rest.core, missed = core & ~found.aligned
    cdef int i, lost, run = 0, worst = 0, total = 0, head = 0
    cdef int rarity = -1, missed_rarity = 0, most = 0
    for i in range(found.length):
        total += found.evidence[i]
        run = min(run, 0) + found.evidence[i]
        worst = min(worst, run)
        head = min(head, total)
    for i in range(side.name.word_count):
        lost = count_bits(side.name.words[i].letters & missed)
        missed_rarity += lost * side.name.words[i].rarity
        rarity = side.name.words[i].rarity if lost > most else rarity
        most = max(most, lost)
    out = put(out, in_log_odds(total))
    out = put(out, in_log_odds(worst))
    out = put(out, in_log_odds(head))
    out = put(out, in_log_odds(min(run, 0)))
    out = put(out, count_bits(core))
    out = put(out, count_bits(missed))
    out = put(out, <double>count_bits(missed) / max(1, count_bits(core)))
    out = put(out, count_bits(core & side.name.starts))
    out = put(out, rarity)
    return put(out, missed_rarity)


cdef inline bint is_natural(const Rest* rest) noexcept nogil:
    """Whether a kind is left that is not a settlement or an administrative unit."""
    return (rest.kinds != 0) & (rest.kinds & INHABITED_KINDS == 0)


cdef inline int language_agreement(const Name* a, const Name* b) noexcept nogil:
    """How much less likely the best style for both names is than the best one for each."""
    cdef int style, best = -65536
    for style in range(LATIN_STYLES):
        best = max(best, a.style_scores[style] + b.style_scores[style])
    return best


cdef inline Coverage japanese_reading(const Tables* tables, const Reading* pair) noexcept nogil:
    cdef const Spelling* a = pair.a
    cdef const Spelling* b = pair.b
    if may_be_kanji(&a.name) and may_be_romaji(&b.name):
        return read_as_japanese(&tables.kanji, &tables.fold, a.text, &a.name, &b.name)
    if may_be_kanji(&b.name) and may_be_romaji(&a.name):
        return read_as_japanese(&tables.kanji, &tables.fold, b.text, &b.name, &a.name)
    return Coverage(0, 0)
