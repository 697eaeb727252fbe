"""The tables of sliced trees, as `ensembles/slicing.py` lays them out."""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from link cimport Link
from stage cimport BATCH
from words cimport VECTOR_BYTES

cdef enum:
    MASK_BYTES = BATCH // 8
    PARTS = MASK_BYTES // VECTOR_BYTES  # vectors in a mask
    PART_ROWS = 8 * VECTOR_BYTES
    ROW_PAIRS = BATCH // 2
    GROUP = 32  # the most trees in a group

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
