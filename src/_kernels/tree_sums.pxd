"""Adds up the leaves of every tree, for a batch of rows."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memset
from stage cimport BATCH
from tree_leaves cimport find_deep_leaves, find_leaves
from tree_masks cimport fill_masks, find_rungs
from tree_plan cimport MASK_BYTES, PART_ROWS, PARTS, ROW_PAIRS, Group, Ladder, Plan, Scratch
from words cimport HAS_BYTE_SHUFFLE, VECTOR_BYTES, byte_lanes, bytes_of, bytes_shuffle, lanes


cdef inline void add_bytes(
    Scratch* scratch, const uint8_t* tables, int trees, int blocks, int byte, Py_ssize_t count
) noexcept nogil:
    """Adds one byte of each tree's leaf value, looked up in blocks of 16 leaves.

    A leaf reads its own block and all before it, so each is stored XORed with the one before.
    """
    cdef lanes pairs[4]
    cdef lanes odd[4]
    cdef byte_lanes number, value
    cdef const byte_lanes* numbers
    cdef lanes* pair_sums = <lanes*>scratch.pair_sums[byte]
    cdef lanes* odd_sums = <lanes*>scratch.odd_sums[byte]
    cdef Py_ssize_t at, tree, block, k
    for at in range((count + 4 * VECTOR_BYTES - 1) // (4 * VECTOR_BYTES)):
        for k in range(4):
            pairs[k], odd[k] = pair_sums[4 * at + k], odd_sums[4 * at + k]
        for tree in range(trees):
            numbers = <const byte_lanes*>scratch.numbers[tree] + 4 * at
            for k in range(4):
                number = numbers[k]
                value = bytes_shuffle(tables + 16 * blocks * tree, number)
                for block in range(1, blocks):
                    number -= bytes_of(16)
                    value ^= bytes_shuffle(tables + 16 * (blocks * tree + block), number)
                pairs[k] += <lanes>value
                odd[k] += <lanes>value >> 8
        for k in range(4):
            pair_sums[4 * at + k], odd_sums[4 * at + k] = pairs[k], odd[k]


cdef inline void add_words(
    Scratch* scratch, const uint32_t* leaves, int trees, int depth, Py_ssize_t count
) noexcept nogil:
    cdef uint32_t sums[8]
    cdef const uint32_t* table
    cdef const uint8_t* numbers
    cdef Py_ssize_t at, tree, k
    for at in range((count + 7) // 8):
        for k in range(8):
            sums[k] = scratch.word_sums[8 * at + k]
        for tree in range(trees):
            table = leaves + (tree << depth)
            numbers = scratch.numbers[tree] + 8 * at
            for k in range(8):
                sums[k] += table[numbers[k]]
        for k in range(8):
            scratch.word_sums[8 * at + k] = sums[k]


cdef inline void add_group(
    const Plan* plan, const Group* group, int depth, Scratch* scratch, Py_ssize_t count
) noexcept nogil:
    cdef const lanes* masks = <const lanes*>(scratch + 1)
    cdef const uint16_t* tests = plan.tests + group.start
    cdef const uint8_t* tables = plan.shuffles + group.shuffles
    cdef int byte, blocks = ((1 << depth) + 15) // 16
    cdef Py_ssize_t tree, part
    for tree in range(group.trees):
        for part in range((count + PART_ROWS - 1) // PART_ROWS):
            find_leaves(
                masks + part, tests, group.trees + tree, depth,
                <lanes*>scratch.numbers[tree] + 8 * part,
            )
    if group.leaf_bytes == 0:
        add_words(scratch, plan.leaves + group.start, group.trees, depth, count)
    elif HAS_BYTE_SHUFFLE and depth < 8:
        for byte in range(group.leaf_bytes):
            add_bytes(scratch, tables + 16 * blocks * group.trees * byte,
                      group.trees, blocks, byte, count)


cdef inline void add_deep_group(
    const Plan* plan, const Group* group, Scratch* scratch, Py_ssize_t count
) noexcept nogil:
    cdef const lanes* masks = <const lanes*>(scratch + 1)
    cdef uint16_t numbers[BATCH]
    cdef const uint32_t* leaves
    cdef Py_ssize_t tree, part, i
    for tree in range(group.trees):
        for part in range((count + PART_ROWS - 1) // PART_ROWS):
            find_deep_leaves(
                masks + part, plan.tests + group.start, group.trees + tree, group.depth,
                <lanes*>scratch.numbers[0] + 8 * part, <lanes*>scratch.numbers[1] + 8 * part,
            )
        for i in range(count):
            numbers[i] = scratch.numbers[0][i] | scratch.numbers[1][i] << 8
        leaves = plan.leaves + group.start + (tree << group.depth)
        for i in range(count):
            scratch.word_sums[i] += leaves[numbers[i]]


cdef inline void drain(Scratch* scratch, Py_ssize_t count, double* totals) noexcept nogil:
    """Moves the narrow sums, which hold at most 256 trees, into the totals."""
    cdef Py_ssize_t byte, i
    cdef uint32_t odd
    for byte in range(3):
        for i in range(ROW_PAIRS):
            odd = scratch.odd_sums[byte][i]
            scratch.word_sums[2 * i] += (
                <uint32_t><uint16_t>(scratch.pair_sums[byte][i] - (odd << 8)) << 8 * byte
            )
            scratch.word_sums[2 * i + 1] += odd << 8 * byte
    for i in range(count):
        totals[i] += scratch.word_sums[i]
    memset(scratch.pair_sums, 0, sizeof(scratch.pair_sums))
    memset(scratch.odd_sums, 0, sizeof(scratch.odd_sums))
    memset(scratch.word_sums, 0, sizeof(scratch.word_sums))


cdef inline void sum_batch(
    const Plan* plan, Scratch* scratch, const float* columns, int count, double* scores
) noexcept nogil:
    cdef lanes* masks = <lanes*>(scratch + 1) + PARTS
    cdef const Ladder* ladder
    cdef const Group* group
    cdef Py_ssize_t i, part, summed = 0
    # Another predictor may have used this memory.
    memset(scratch.pair_sums, 0, sizeof(Scratch) - sizeof(scratch.numbers) + MASK_BYTES)
    for i in range(plan.ladder_count):
        ladder = &plan.ladders[i]
        find_rungs(plan, ladder, columns + ladder.feature * BATCH, count, scratch.numbers[0])
        for part in range((count + PART_ROWS - 1) // PART_ROWS):
            fill_masks(<lanes*>scratch.numbers[0] + 8 * part, ladder.size, masks + part)
        masks += ladder.size * PARTS

    for i in range(count):
        scores[i] = 0
    for i in range(plan.group_count):
        group = &plan.groups[i]
        if summed + group.trees > 256:
            drain(scratch, count, scores)
            summed = 0
        summed += group.trees
        # A constant depth lets the compiler unroll a tree and keep it in registers.
        if group.depth == 3:
            add_group(plan, group, 3, scratch, count)
        elif group.depth == 4:
            add_group(plan, group, 4, scratch, count)
        elif group.depth == 5:
            add_group(plan, group, 5, scratch, count)
        elif group.depth == 6:
            add_group(plan, group, 6, scratch, count)
        elif group.depth == 7:
            add_group(plan, group, 7, scratch, count)
        elif group.depth == 8:
            add_group(plan, group, 8, scratch, count)
        else:
            add_deep_group(plan, group, scratch, count)
    drain(scratch, count, scores)
