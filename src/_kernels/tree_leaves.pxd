"""From masks to the number of the leaf that each row reaches in one tree."""

from libc.stdint cimport uint16_t, uint32_t
from tree_masks cimport transpose
from tree_plan cimport PARTS
from words cimport lanes, lanes_of, lowest_index


cdef inline lanes split(lanes* reach, const lanes* masks, size_t test) noexcept nogil:
    """Takes the rows that go right out of `reach`, and returns them."""
    cdef lanes right = reach[0] & masks[test * PARTS]
    reach[0] ^= right
    return right


cdef inline void descend(
    lanes reach, const lanes* masks, const uint16_t* tests, size_t node, int levels,
    lanes* bits, lanes* ends,
) noexcept nogil:
    """Sends the rows that reach a node down by up to three levels.

    Each level sets one of `bits` where a row goes right. `ends` gets the rows at each node below.
    """
    cdef lanes a = reach, b, c, d, e, f, g, h
    if levels == 0:
        ends[0] = a
        return
    e = split(&a, masks, tests[node])
    bits[levels - 1] |= e
    if levels == 1:
        ends[0], ends[1] = a, e
        return
    c, g = split(&a, masks, tests[2 * node]), split(&e, masks, tests[2 * node + 1])
    bits[levels - 2] |= c | g
    if levels == 2:
        ends[0], ends[1], ends[2], ends[3] = a, c, e, g
        return
    b, d = split(&a, masks, tests[4 * node]), split(&c, masks, tests[4 * node + 1])
    f, h = split(&e, masks, tests[4 * node + 2]), split(&g, masks, tests[4 * node + 3])
    bits[0] |= b | d | f | h
    ends[0], ends[1], ends[2], ends[3], ends[4], ends[5], ends[6], ends[7] = a, b, c, d, e, f, g, h


cdef inline void find_leaves(
    const lanes* masks, const uint16_t* tests, size_t root, int depth, lanes* numbers
) noexcept nogil:
    """The leaf numbers of one part of the rows, in one tree."""
    cdef int top = max(depth - 6, 0), middle = depth - 3 - top
    cdef lanes bits[8]
    cdef lanes tops[4]
    cdef lanes middles[8]
    cdef lanes unused[8]
    cdef size_t i, j, node
    bits[0] = bits[1] = bits[2] = bits[3] = bits[4] = bits[5] = bits[6] = bits[7] = lanes_of(0)
    descend(lanes_of(0xFFFF), masks, tests, root, top, bits + 6, tops)
    for i in range(1U << top):
        node = (root << top) + i
        descend(tops[i], masks, tests, node, middle, bits + 3, middles)
        for j in range(1U << middle):
            descend(middles[j], masks, tests, (node << middle) + j, 3, bits, unused)
    transpose(bits, numbers)


cdef inline void find_deep_leaves(
    const lanes* masks, const uint16_t* tests, size_t root, int depth, lanes* low_bytes,
    lanes* high_bytes,
) noexcept nogil:
    """As `find_leaves`, for 9 to 12 levels. Most of such a tree is padding, which is skipped."""
    cdef int top = depth - 9
    cdef lanes bits[16]
    cdef lanes tops[8]
    cdef lanes uppers[8]
    cdef lanes lowers[8]
    cdef lanes unused[8]
    cdef size_t i, j, k, upper, lower
    cdef uint32_t splits
    for i in range(16):
        bits[i] = lanes_of(0)
    descend(lanes_of(0xFFFF), masks, tests, root, top, bits + 9, tops)
    for i in range(1U << top):
        upper = (root << top) + i
        descend(tops[i], masks, tests, upper, 3, bits + 6, uppers)
        for j in range(8):
            lower = 8 * upper + j
            if tests[lower] == 0:
                continue
            descend(uppers[j], masks, tests, lower, 3, bits + 3, lowers)
            splits = 0
            for k in range(8):
                splits |= (tests[8 * lower + k] != 0) << k
            while splits:
                k = lowest_index(splits)
                splits &= splits - 1
                descend(lowers[k], masks, tests, 8 * lower + k, 3, bits, unused)
    transpose(bits, low_bytes)
    transpose(bits + 8, high_bytes)
