"""Shallow trees, evaluated with one bit for each row.

A *mask* holds one bit for each row of the batch. First every distinct test `feature > threshold`
of the ensemble gets its mask. A tree then needs two or three logical operations a node to give
the bits of every row's leaf number, and a bit transpose turns those into bytes for the look-up.
A few rows go one by one, with a byte in place of each mask.
`ensembles/slicing.py` lays out the tables.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset
from link cimport Link, finish
from stage cimport BATCH, Predictor

cdef extern from "lanes.h" nogil:
    ctypedef unsigned int lanes
    ctypedef unsigned int byte_lanes
    enum:
        VECTOR_BYTES
        HAS_BYTE_SHUFFLE
    lanes lanes_of(uint16_t)
    byte_lanes bytes_of(uint8_t)
    byte_lanes bytes_shuffle(const uint8_t*, byte_lanes)

cdef extern from *:
    """
    /* The depth of a tree must reach the innermost function as a constant. */
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline))
    """
    int lowest_bit "__builtin_ctz"(uint32_t) noexcept nogil

cdef enum:
    MASK_BYTES = BATCH // 8
    PARTS = MASK_BYTES // VECTOR_BYTES  # vectors in a mask
    PART_ROWS = 8 * VECTOR_BYTES
    ROW_PAIRS = BATCH // 2
    GROUP = 32  # the most trees in a group
    FEW_ROWS = 16  # up to here, one row at a time is faster
    ABREAST = 8  # trees that one row descends together, to hide the wait for each load

GROUP_TREES = GROUP
CAN_SHUFFLE = bool(HAS_BYTE_SHUFFLE)

ctypedef struct Ladder:
    # Up to 255 rising thresholds of one feature. A row's rung is the number that it passes.
    int32_t feature
    int32_t size
    int32_t thresholds  # where they start; infinities follow them
    int32_t cells  # where the table starts that gives the lowest rung of each cell
    int32_t last_cell  # 0 where there is no table, and every threshold is tried
    int32_t steps  # of binary search, from a cell's lowest rung
    float low
    float scale

ctypedef struct Group:
    # Trees padded to one depth, whose leaf values take the same number of bytes. Their
    # roots are the nodes `trees` to `2 * trees - 1`, and node n has the children 2n and 2n + 1.
    int32_t trees
    int32_t depth
    int32_t leaf_bytes  # 0 where the leaves are added as whole words, without a shuffle
    int32_t start  # of the trees' mask numbers, and of their leaves
    int32_t shuffles  # where their tables of leaf bytes start

ctypedef struct Plan:
    const Ladder* ladders
    const Group* groups
    const float* thresholds
    const uint8_t* cells
    const uint16_t* tests
    const uint32_t* leaves
    const uint8_t* shuffles
    Py_ssize_t ladder_count
    Py_ssize_t group_count
    int width
    Link link

ctypedef struct Scratch:
    uint8_t numbers[GROUP][BATCH]  # of the leaves reached
    # For each byte of the leaf values: the sums of 16-bit pairs of rows, and of the odd rows.
    uint16_t pair_sums[3][ROW_PAIRS]
    uint16_t odd_sums[3][ROW_PAIRS]
    uint32_t word_sums[BATCH]
    # The masks follow. The first is empty, for the nodes that pad a tree.

cdef uint8_t ONES_THEN_ZEROS[512]
memset(ONES_THEN_ZEROS, 1, 256)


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
                k = lowest_bit(splits)
                splits &= splits - 1
                descend(lowers[k], masks, tests, 8 * lower + k, 3, bits, unused)
    transpose(bits, low_bytes)
    transpose(bits + 8, high_bytes)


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


cdef void add_deep_group(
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


cdef inline void answer_tests(const Plan* plan, const float* row, uint8_t* passed) noexcept nogil:
    """A byte for each mask: 1 where the row goes right."""
    cdef const Ladder* ladder
    cdef uint8_t rung
    cdef Py_ssize_t i, at
    passed[0] = 0
    passed += 1
    for i in range(plan.ladder_count):
        ladder = &plan.ladders[i]
        find_rungs(plan, ladder, row + ladder.feature * BATCH, 1, &rung)
        for at in range((ladder.size + VECTOR_BYTES - 1) // VECTOR_BYTES):  # runs on, as masks do
            (<byte_lanes*>passed)[at] = (<const byte_lanes*>(ONES_THEN_ZEROS + 256 - rung))[at]
        passed += ladder.size


cdef inline uint64_t walk(
    const uint8_t* passed, const uint16_t* tests, const uint32_t* leaves, size_t root, int depth,
    int trees,
) noexcept nogil:
    """The sum of the leaves that one row reaches in up to ABREAST trees."""
    cdef size_t nodes[ABREAST]
    cdef uint64_t total = 0
    cdef Py_ssize_t k
    for k in range(trees):
        nodes[k] = root + k
    for _ in range(depth):
        for k in range(trees):
            nodes[k] = 2 * nodes[k] + passed[tests[nodes[k]]]
    for k in range(trees):
        total += leaves[nodes[k]]
    return total


cdef uint64_t sum_row(const Plan* plan, const float* row, uint8_t* passed) noexcept nogil:
    cdef const Group* group
    cdef const uint16_t* tests
    cdef const uint32_t* leaves
    cdef uint64_t total = 0
    cdef Py_ssize_t i, root
    answer_tests(plan, row, passed)
    for i in range(plan.group_count):
        group = &plan.groups[i]
        tests = plan.tests + group.start
        leaves = plan.leaves + group.start - (group.trees << group.depth)  # by node number
        root = group.trees
        while root + ABREAST <= 2 * group.trees:
            total += walk(passed, tests, leaves, root, group.depth, ABREAST)
            root += ABREAST
        while root < 2 * group.trees:
            total += walk(passed, tests, leaves, root, group.depth, 1)
            root += 1
    return total


cdef void sum_batch(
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


cdef void run(
    const void* opaque, void* scratch, const float* columns, int count, double* scores
) noexcept nogil:
    cdef const Plan* plan = <const Plan*>opaque
    cdef Py_ssize_t i
    if count <= FEW_ROWS:
        for i in range(count):
            scores[i] = sum_row(plan, columns + i, <uint8_t*>scratch)
    else:
        sum_batch(plan, <Scratch*>scratch, columns, count, scores)
    finish(&plan.link, columns, plan.width, count, scores)


cdef const void* address(array):
    return <const void*><size_t>array.__array_interface__["data"][0]


cdef class SlicedTrees:
    """Takes an `ensembles.slicing.Tables`."""

    cdef Predictor predictor
    cdef Plan plan
    cdef object tables

    def __init__(self, tables, int width, Link link):
        self.tables = tables
        self.plan = Plan(
            ladders=<const Ladder*>address(tables.ladders),
            groups=<const Group*>address(tables.groups),
            thresholds=<const float*>address(tables.thresholds),
            cells=<const uint8_t*>address(tables.cells),
            tests=<const uint16_t*>address(tables.tests),
            leaves=<const uint32_t*>address(tables.leaves),
            shuffles=<const uint8_t*>address(tables.shuffles),
            ladder_count=len(tables.ladders),
            group_count=len(tables.groups),
            width=width,
            link=link,
        )
        masks = 1 + int(tables.ladders["size"].sum()) + 15
        self.predictor = Predictor(run, &self.plan, sizeof(Scratch) + masks * MASK_BYTES, width)

    def capsule(self):
        return PyCapsule_New(&self.predictor, "Predictor", NULL)
