"""Shallow trees, evaluated with one bit for each row.

A *mask* holds one bit for each row of the batch. First every distinct test `feature > threshold`
of the ensemble gets its mask. A tree then needs two or three logical operations a node to give
the bits of every row's leaf number, and a bit transpose turns those into bytes for the look-up.
A few rows go one by one, with a byte in place of each mask.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset
from link cimport Link, finish
from stage cimport BATCH, Predictor
from tree_masks cimport find_rungs
from tree_plan cimport GROUP, MASK_BYTES, Group, Ladder, Plan, Scratch
from tree_sums cimport sum_batch
from words cimport HAS_BYTE_SHUFFLE, VECTOR_BYTES, byte_lanes

cdef extern from *:
    """
    /* The depth of a tree must reach the innermost function as a constant. */
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline))
    """

cdef enum:
    FEW_ROWS = 16  # up to here, one row at a time is faster
    ABREAST = 8  # trees that one row descends together, to hide the wait for each load

GROUP_TREES = GROUP
CAN_SHUFFLE = bool(HAS_BYTE_SHUFFLE)

cdef uint8_t ONES_THEN_ZEROS[512]
memset(ONES_THEN_ZEROS, 1, 256)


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
