"""Sets of letter positions, held as bits."""

from libc.stdint cimport uint64_t

cdef extern from * nogil:
    int count_bits "__builtin_popcountll"(uint64_t)
    int lowest_bit "__builtin_ctzll"(uint64_t)
    int leading_zeros "__builtin_clzll"(uint64_t)


cdef inline uint64_t span(int start, int end) noexcept nogil:
    return (1ull << end) - (1ull << start)


cdef inline int highest_bit(uint64_t positions) noexcept nogil:
    return 63 - leading_zeros(positions)
