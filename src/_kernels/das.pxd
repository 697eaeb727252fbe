"""Kılınç's DAS and its three stages, on lower-cased tokens."""

from libc.stdint cimport uint32_t
from stage cimport MAX_LENGTH, NAME_TOKENS, Text, char_t
from token_metrics cimport TokenBatch, TokenPair
from tokens cimport Name, Token, append, first_difference, text_of
from words cimport equal_bits, lowest_index, popcount

ctypedef struct DasSettings:
    double k  # the credit for a character one place off
    double t  # the gate before the name stage


cdef inline uint32_t _first_bits(int count) noexcept nogil:
    return (1u << min(count, 16)) - 1


cdef inline double _credit(Token x, Token y, bint from_end, double k) noexcept nogil:
    cdef size_t swap = (<size_t>x.chars ^ <size_t>y.chars) & -<size_t>(x.length < y.length)
    cdef const char_t* longer = <const char_t*>(<size_t>x.chars ^ swap)
    cdef const char_t* shorter = <const char_t*>(<size_t>y.chars ^ swap)
    cdef int length = min(x.length, y.length), overhang = x.length + y.length - 2 * length
    cdef int ahead_length = length - (from_end | (overhang == 0))
    cdef int i = 0, exact = 0, near_long = 0, near_short = 0
    # Bit i of `ahead` says longer[i + 1] == shorter[i]; of `behind`, longer[i] == shorter[i + 1].
    cdef uint32_t same, ahead, behind, ahead_carry = 0, behind_carry = 0
    if from_end:
        longer += overhang
        behind_carry = (overhang > 0) & (longer[-(overhang > 0)] == shorter[0])
        near_long = behind_carry
    while True:
        same = equal_bits(longer + i, 1, shorter + i) & _first_bits(length - i)
        ahead = equal_bits(longer + i + 1, 1, shorter + i) & _first_bits(ahead_length - i)
        behind = equal_bits(longer + i, 1, shorter + i + 1) & _first_bits(length - 1 - i)
        exact += popcount(same)
        near_long += popcount((behind | ahead << 1 | ahead_carry) & ~same & 0xFFFF)
        near_short += popcount((ahead | behind << 1 | behind_carry) & ~same & 0xFFFF)
        ahead_carry, behind_carry = ahead >> 15, behind >> 15
        i += 16
        if i >= length:
            return exact + k * min(near_long + <int>ahead_carry, near_short)


cdef inline double _word_credit(Name a, Name b, double k) noexcept nogil:
    cdef double forward = 0, backward = 0
    cdef int i
    for i in range(min(a.count, b.count)):
        forward += _credit(a.tokens[i], b.tokens[i], False, k)
        backward += _credit(a.tokens[a.count - 1 - i], b.tokens[b.count - 1 - i], True, k)
    return max(forward, backward)


cdef inline bint _occurs(Token token, Text text) noexcept nogil:
    cdef int last = token.length - 1, i = 0
    cdef int places = max(text.length - last, 0)
    cdef const char_t* ends = text.chars + min(last, text.length)
    cdef uint32_t starts
    while True:
        starts = equal_bits(token.chars, 0, text.chars + i) & _first_bits(places - i)
        starts &= equal_bits(token.chars + last, 0, ends + i)
        while starts:
            if first_difference(token.chars, text.chars + i + lowest_index(starts), last) >= last:
                return True
            starts &= starts - 1
        i += 16
        if i >= places:
            return False


cdef inline int _found_length(Name name, Text other) noexcept nogil:
    cdef int i, total = 0
    for i in range(name.count):
        total += name.tokens[i].length * _occurs(name.tokens[i], other)
    return total


cdef inline double _name_credit(Name a, Name b, double k) noexcept nogil:
    cdef double[NAME_TOKENS] b_best
    cdef double credit, a_best, a_sum = 0, b_sum = 0
    cdef int x, y
    for x in range(a.count):
        a_best = 0
        for y in range(b.count):
            credit = max(
                _credit(a.tokens[x], b.tokens[y], False, k),
                _credit(a.tokens[x], b.tokens[y], True, k),
            )
            a_best = max(a_best, credit)
            b_best[y] = max(b_best[y], credit) if x else credit
        a_sum += a_best
    for y in range(b.count):
        b_sum += b_best[y]
    return a_sum + b_sum


cdef inline Text _unspaced(Name name, char_t* room) noexcept nogil:
    cdef char_t* end = room
    cdef int i
    if name.count == 1:
        return text_of(name.tokens[0])
    for i in range(name.count):
        end = append(end, name.tokens[i].chars, name.tokens[i].length)
    return Text(room, end - room)


cdef inline void das_stages(
    TokenBatch* batch, DasSettings settings, double** results
) noexcept nogil:
    """`results` are the word, sentence and name stages, then DAS. Any may be NULL."""
    cdef double* word_stage = results[0]
    cdef double* sentence_stage = results[1]
    cdef double* name_stage = results[2]
    cdef double* das = results[3]
    cdef TokenPair pair
    cdef Text a, b
    cdef double credit = 0, word = 0, sentence = 0, name = 0, total, gate
    cdef bint is_single
    cdef int i
    for i in range(batch.alike):
        pair = batch.pairs[i]
        a, b = _unspaced(pair.a, batch.room), _unspaced(pair.b, &batch.room[2 * MAX_LENGTH])
        total = a.length + b.length
        is_single = pair.a.count + pair.b.count == 2
        if word_stage or das or (name_stage and is_single):
            credit = _word_credit(pair.a, pair.b, settings.k)
            word = credit / max(a.length, b.length)
        if sentence_stage or das:
            sentence = (_found_length(pair.a, b) + _found_length(pair.b, a)) / total
        gate = max(word, sentence)
        if is_single:
            name = (credit + credit) / total
        elif name_stage or (das and settings.t < gate < 1):
            name = _name_credit(pair.a, pair.b, settings.k) / total
        else:
            name = 0
        if word_stage:
            word_stage[pair.row] = word
        if sentence_stage:
            sentence_stage[pair.row] = sentence
        if name_stage:
            name_stage[pair.row] = name
        if das:
            das[pair.row] = max(gate, name * (gate > settings.t))
