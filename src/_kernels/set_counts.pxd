"""128 small counts at once, held as one set for each binary digit."""

from libc.stdint cimport uint64_t

cdef extern from "lanes.h" nogil:
    ctypedef unsigned int bit_set
    bit_set set_of(uint64_t low, uint64_t high)
    bint set_any(bit_set x)

# A type for each number of digits, so that loops over digits unroll and counts stay in registers.
ctypedef struct Below16:
    bit_set digits[4]

ctypedef struct Below32:
    bit_set digits[5]

ctypedef struct Below64:
    bit_set digits[6]

ctypedef struct Below256:
    bit_set digits[8]

ctypedef fused counts:
    Below16
    Below32
    Below64
    Below256


cdef inline bit_set all_if(bint condition) noexcept nogil:
    return set_of(-<uint64_t>condition, -<uint64_t>condition)


cdef inline bit_set set_with(int member) noexcept nogil:
    cdef uint64_t bit = <uint64_t>1 << (member & 63)
    return set_of(bit, 0) if member < 64 else set_of(0, bit)


cdef inline int digits_in(counts* _x) noexcept nogil:
    return sizeof(counts) // sizeof(bit_set)


cdef inline void clear(counts* x) noexcept nogil:
    cdef int d
    for d in range(digits_in(x)):
        x.digits[d] = all_if(False)


cdef inline void increment(counts* x, bit_set where) noexcept nogil:
    cdef bit_set carry
    cdef int d
    for d in range(digits_in(x)):
        carry = x.digits[d] & where
        x.digits[d] ^= where
        where = carry


cdef inline void add(counts* x, counts* y, bit_set where) noexcept nogil:
    cdef bit_set digit, odd, carry = all_if(False)
    cdef int d
    for d in range(digits_in(x)):
        digit = y.digits[d] & where
        odd = x.digits[d] ^ digit
        x.digits[d] = odd ^ carry
        carry = (odd & carry) | (digit & ~odd)


cdef inline bit_set differs(counts* x, counts* y) noexcept nogil:
    cdef bit_set found = all_if(False)
    cdef int d
    for d in range(digits_in(x)):
        found |= x.digits[d] ^ y.digits[d]
    return found


cdef inline bit_set at_least(counts* x, int least) noexcept nogil:
    """`least` must fit the digits."""
    cdef bit_set is_zero, found = all_if(True)
    cdef int d
    for d in range(digits_in(x)):
        is_zero = all_if(not least >> d & 1)
        found = (x.digits[d] & found) | (is_zero & (x.digits[d] | found))
    return found


cdef inline int largest(counts* x, bit_set* among) noexcept nogil:
    """Also narrows `among` to those that have that count."""
    cdef int d, has_digit, count = 0
    for d in range(digits_in(x) - 1, -1, -1):
        has_digit = set_any(among[0] & x.digits[d])
        among[0] &= x.digits[d] | all_if(not has_digit)
        count = 2 * count + has_digit
    return count
