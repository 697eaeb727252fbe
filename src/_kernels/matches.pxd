"""The match matrix that every bit-parallel metric reads.

Bit i of row j says whether a[i] equals b[j]. A long `a` takes several words a row, and word w of
row j is rows[w * stride + j]. Bits and rows past either end are zero.
"""

from libc.stdint cimport int32_t, uint16_t, uint64_t
from libc.string cimport memset
from stage cimport MAX_LENGTH, Text
from words cimport lanes, lanes_equal, lanes_less, lanes_of, lanes_push, low_bits

cdef enum:
    CODE_POINTS = 0x110000
    LANE_LENGTH = 64  # the longest text that goes in a lane
    SPARE_ROWS = 4  # zero rows below the last, for grams that run past the end
    LANE_ROWS = LANE_LENGTH + 4 + SPARE_ROWS  # with room for a space at each end
    LANE_WORDS = (LANE_LENGTH >> 4) + 1
    WIDE_LENGTH = 3 * MAX_LENGTH  # a name of Hangul syllables, decomposed
    WIDE_ROWS = WIDE_LENGTH + SPARE_ROWS
    WIDE_WORDS = WIDE_LENGTH >> 6

ctypedef struct Shape:
    int words
    int stride
    int height  # the length of the longest b
    int margin  # 1 if both texts have a space added at each end, else 0


cdef inline Shape match_lanes(
    lanes* rows, const lanes* a, lanes a_length, int width,
    const lanes* b, lanes b_length, int height, bint is_self,
) noexcept nogil:
    """Compares transposed texts. Against itself, a text needs only the bits with i >= j."""
    cdef Shape shape = Shape((width + 15) >> 4, LANE_ROWS, height, 0)
    cdef lanes[4] bits
    cdef lanes in_a, b_left
    cdef int i, j, k, w, stop
    for w in range(shape.words):
        in_a = low_bits(a_length - lanes_of(16 * w))
        stop = min(width, 16 * w + 16)
        b_left = b_length
        for j in range(0, height, 4):
            for k in range(4):
                bits[k] = lanes_of(0)
            for i in range(max(16 * w, j if is_self else 0), stop):
                for k in range(4):
                    bits[k] = lanes_push(bits[k], lanes_equal(a[i], b[j + k]))
            for k in range(4):
                bits[k] >>= 16 * w + 16 - stop
                rows[j + k] = bits[k] & in_a & lanes_less(lanes_of(k), b_left)
            b_left -= 4
        for k in range(SPARE_ROWS):
            rows[height + k] = lanes_of(0)
        rows += LANE_ROWS
    return shape


cdef inline Shape match_one(uint64_t* rows, int32_t* position_of, Text a, Text b) noexcept nogil:
    """Compares one pair. `position_of` has a slot for each code point, zero before and after."""
    cdef Shape shape = Shape((a.length + 63) >> 6, b.length + SPARE_ROWS, b.length, 0)
    cdef uint64_t[65] masks
    cdef Text part
    cdef int i, j, w
    masks[0] = 0
    for w in range(shape.words):
        part = Text(a.chars + 64 * w, min(a.length - 64 * w, 64))
        for i in range(part.length):
            position_of[part.chars[i]] = i + 1
            masks[i + 1] = 0
        for i in range(part.length):
            masks[position_of[part.chars[i]]] |= <uint64_t>1 << i
        for j in range(b.length):
            rows[j] = masks[position_of[b.chars[j]]]
        for i in range(part.length):
            position_of[part.chars[i]] = 0
        memset(rows + b.length, 0, SPARE_ROWS * sizeof(uint64_t))
        rows += shape.stride
    return shape


cdef inline void pad_lanes(lanes* columns, lanes length, int width) noexcept nogil:
    """Adds a space at each end of transposed texts that start at columns[1]."""
    cdef lanes at_end
    cdef int i
    columns[0] = lanes_of(32)
    for i in range(width + 1):
        at_end = lanes_equal(length, lanes_of(<uint16_t>i))
        columns[i + 1] = (columns[i + 1] & ~at_end) | (at_end & 32)
