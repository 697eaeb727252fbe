"""From features to a mask for each test."""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset
from stage cimport BATCH
from tree_plan cimport PARTS, Ladder, Plan
from words cimport lanes, lanes_of


cdef inline void swap_bits(
    lanes* w, lanes* x, lanes* y, lanes* z, int shift, uint16_t mask
) noexcept nogil:
    """The masked bits of x trade places with the higher bits of w, and those of z with y's."""
    cdef lanes first = ((w[0] >> shift) ^ x[0]) & lanes_of(mask)
    cdef lanes second = ((y[0] >> shift) ^ z[0]) & lanes_of(mask)
    w[0], x[0] = w[0] ^ (first << shift), x[0] ^ first
    y[0], z[0] = y[0] ^ (second << shift), z[0] ^ second


cdef inline void transpose(const lanes* source, lanes* target) noexcept nogil:
    """In every byte, bit i of vector j trades places with bit j of vector i."""
    # GCC turns a loop of copies into a slow memcpy, and then keeps nothing in registers.
    cdef lanes a = source[0], b = source[1], c = source[2], d = source[3]
    cdef lanes e = source[4], f = source[5], g = source[6], h = source[7]
    swap_bits(&a, &e, &b, &f, 4, 0x0F0F)
    swap_bits(&c, &g, &d, &h, 4, 0x0F0F)
    swap_bits(&a, &c, &b, &d, 2, 0x3333)
    swap_bits(&e, &g, &f, &h, 2, 0x3333)
    swap_bits(&a, &b, &c, &d, 1, 0x5555)
    swap_bits(&e, &f, &g, &h, 1, 0x5555)
    target[0], target[1], target[2], target[3] = a, b, c, d
    target[4], target[5], target[6], target[7] = e, f, g, h


cdef inline void find_rungs(
    const Plan* plan, const Ladder* ladder, const float* column, Py_ssize_t count, uint8_t* found
) noexcept nogil:
    cdef const float* thresholds = plan.thresholds + ladder.thresholds
    cdef const uint8_t* lowest = plan.cells + ladder.cells
    cdef float cell, low = ladder.low, scale = ladder.scale, last = ladder.last_cell
    cdef uint32_t rungs[BATCH]
    cdef size_t rung
    cdef Py_ssize_t i, t
    cdef int shift
    if ladder.last_cell == 0:
        memset(rungs, 0, count * sizeof(uint32_t))
        for t in range((ladder.size + 3) // 4):
            for i in range(count):
                rungs[i] += (
                    (column[i] > thresholds[4 * t]) + (column[i] > thresholds[4 * t + 1])
                    + (column[i] > thresholds[4 * t + 2]) + (column[i] > thresholds[4 * t + 3])
                )
    else:
        for i in range(count):
            cell = (column[i] - low) * scale
            cell = cell if cell > 0 else 0  # also for NaN
            rungs[i] = <int32_t>(cell if cell < last else last)
        if ladder.steps == 1:
            for i in range(count):
                rung = lowest[rungs[i]]
                found[i] = rung + (column[i] > thresholds[rung])
            return
        for i in range(count):
            rungs[i] = lowest[rungs[i]]
        for shift in reversed(range(ladder.steps)):
            for i in range(count):
                rungs[i] += (column[i] > thresholds[rungs[i] + (1 << shift) - 1]) << shift
    for i in range(count):
        found[i] = rungs[i]


cdef inline void at_least(const lanes* bits, lanes* masks) noexcept nogil:
    """masks[n] marks the rows in which the four bits spell n or more."""
    cdef int bit, n
    masks[0] = lanes_of(0xFFFF)
    for bit in range(4):
        for n in range(1 << bit):
            masks[n + (1 << bit)] = masks[n] & bits[bit]
            masks[n] |= bits[bit]
    masks[16] = lanes_of(0)


cdef inline void fill_masks(const lanes* rungs, int size, lanes* masks) noexcept nogil:
    """One part of the masks of `rung >= 1` to `rung >= size`."""
    cdef lanes bits[8]
    cdef lanes low[17]
    cdef lanes high[17]
    cdef lanes surely, maybe
    cdef Py_ssize_t h, n
    transpose(rungs, bits)
    at_least(bits, low)
    at_least(bits + 4, high)
    for h in range((size + 15) // 16):
        surely, maybe = high[h + 1], high[h]
        for n in range(16):  # may run on into the next ladder's masks, which come later
            masks[(16 * h + n) * PARTS] = surely | (maybe & low[n + 1])
