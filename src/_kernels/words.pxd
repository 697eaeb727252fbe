"""Bit words, in two shapes that the same code runs on.

A `lanes` holds 16 bits for each of LANES pairs; a `uint64_t` holds 64 bits for one pair. Lengths
and counts travel in the same shapes. A mask is all ones or all zeros in each lane.
"""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

cdef extern from "lanes.h" nogil:
    enum:
        LANES
    ctypedef unsigned int lanes
    lanes lanes_of(uint16_t x)
    lanes lanes_equal(lanes x, lanes y)
    lanes lanes_less(lanes x, lanes y)
    lanes lanes_push(lanes bits, lanes mask)
    bint lanes_any(lanes x)
    lanes lanes_settled(lanes x)
    enum:
        VECTOR_BYTES
        HAS_BYTE_SHUFFLE
    ctypedef unsigned int byte_lanes
    byte_lanes bytes_of(uint8_t x)
    byte_lanes bytes_equal(byte_lanes x, byte_lanes y)
    byte_lanes bytes_less(byte_lanes x, byte_lanes y)
    byte_lanes bytes_shuffle(const uint8_t* table, byte_lanes index)
    uint64_t top_bits(byte_lanes x)
    void pick8(uint32_t* target, const uint8_t* low, const uint8_t* high, const uint8_t* picks)
    bint transpose_texts(const uint32_t** texts, int length, lanes* columns)
    uint32_t equal_bits(const uint32_t* x, int x_step, const uint32_t* y)
    void reverse16(uint32_t* target, const uint32_t* source)
    void widen8(uint32_t* target, const uint8_t* end, size_t size)
    int popcount "__builtin_popcountll"(uint64_t x)
    int lowest_index "__builtin_ctzll"(uint64_t x)
    void prefetch "__builtin_prefetch"(const void* address)

ctypedef fused word:
    lanes
    uint64_t


cdef inline int bits_in(word _like) noexcept nogil:
    if word is lanes:
        return 16
    else:
        return 64


cdef inline int pairs_in(word _like) noexcept nogil:
    if word is lanes:
        return LANES
    else:
        return 1


cdef inline word splat(word _like, int value) noexcept nogil:
    if word is lanes:
        return lanes_of(value)
    else:
        return <int64_t>value


cdef inline uint16_t lane_of(const word* x, int lane) noexcept nogil:
    if word is lanes:
        return (<const uint16_t*>x)[lane]
    else:
        return <uint16_t>x[0]


cdef inline void to_doubles(word x, double* values) noexcept nogil:
    """Compilers vectorise a formula on doubles alone, but not one that mixes in 16-bit numbers."""
    cdef int k
    for k in range(pairs_in(x)):
        values[k] = <int>lane_of(&x, k)


cdef inline word equal(word x, word y) noexcept nogil:
    if word is lanes:
        return lanes_equal(x, y)
    else:
        return -<uint64_t>(x == y)


cdef inline word less(word x, word y) noexcept nogil:
    """The mask of x < y, as signed numbers."""
    if word is lanes:
        return lanes_less(x, y)
    else:
        return -<uint64_t>(<int64_t>x < <int64_t>y)


cdef inline word settled(word x) noexcept nogil:
    """x, which the compiler may not regroup with what follows."""
    if word is lanes:
        return lanes_settled(x)
    else:
        return x


cdef inline word is_zero(word x) noexcept nogil:
    return equal(x, splat(x, 0))


cdef inline word not_negative(word x) noexcept nogil:
    return x & less(splat(x, 0), x)


cdef inline word top_bit(word x) noexcept nogil:
    if word is lanes:
        return x >> 15
    else:
        return x >> 63


cdef inline word low_bits(word count) noexcept nogil:
    """The lowest `count` bits; the count may be negative or more than a word holds."""
    cdef word power
    if word is lanes:
        # AVX2 cannot shift 16-bit lanes by differing counts, so multiply up 2 ** count.
        power = (count & 1) + 1
        power *= (~is_zero(count & 2) & 3) + 1
        power *= (~is_zero(count & 4) & 15) + 1
        power *= (~is_zero(count & 8) & 255) + 1
    else:
        power = <uint64_t>1 << (count & 63)
    power &= less(count, splat(count, bits_in(count)))
    return (power - 1) & less(splat(count, 0), count)


cdef inline word count_bits(word x) noexcept nogil:
    if word is lanes:
        x -= (x >> 1) & 0x5555
        x = (x & 0x3333) + ((x >> 2) & 0x3333)
        return (((x + (x >> 4)) & 0x0F0F) * 0x0101) >> 8
    else:
        return popcount(x)
