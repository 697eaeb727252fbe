"""Trees of any shape, walked from the root with many rows in flight and no branch on the data."""

import numpy as np

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from link cimport Link, finish
from stage cimport BATCH, Predictor

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void*, int, int) noexcept nogil

cdef enum:
    LEAF = 255  # in place of a feature
    ABREAST = 8  # walks that advance together, to hide the wait for each load
    FIRST_STEPS = 12
    LATER_STEPS = 4
    GROUPS = 160  # about how often `advance` loops for a full batch on one deep tree
    MAX_PACE = 8
    LINE = 64  # bytes in a cache line

# From the top: 8 bits of feature, 24 of distance to the left child, and 32 of the threshold's key,
# inverted. Adding a greater key carries into the distance, which then leads to the right child.
# A leaf has its value in place of a threshold, distance 0, and a feature whose key is always 0.
ctypedef uint64_t Node

ctypedef struct Row:
    int64_t total
    uint32_t keys[2]  # in truth one for each feature, and the leaves' key

ctypedef struct Walk:
    const Node* node
    Row* row

ctypedef struct Ahead:
    # The next tree, which is fetched from memory a few lines at a time.
    const char* line
    const char* end
    Py_ssize_t pace

ctypedef struct Plan:
    const Node* nodes
    const int64_t* roots  # and the end of the last tree
    Py_ssize_t trees
    Py_ssize_t row_bytes
    int width
    int first_steps
    Link link


cdef inline uint32_t key_of(uint32_t bits) noexcept nogil:
    """An integer that sorts as the float with these bits does. Both zeros give the same."""
    return -bits if bits >> 31 else bits | 0x80000000U


cdef inline size_t distance(Node node) noexcept nogil:
    return (node >> 32) & 0xFFFFFF


cdef inline const Node* step(const Node* node, Row* row) noexcept nogil:
    cdef const uint32_t* keys = row.keys
    return node + distance(node[0] + keys[(<const uint8_t*>node)[7]])


cdef inline Walk* advance(
    Walk* walks, Walk* end, int steps, Walk idle, Ahead* ahead
) noexcept nogil:
    """Takes some steps on each walk, keeps those that are not at a leaf, and gives their end."""
    cdef const Node* nodes[ABREAST]
    cdef Walk* kept = walks
    cdef Row* row
    cdef Node least_leaf = idle.node[0] >> 56 << 56
    cdef uint64_t at_split
    cdef Py_ssize_t k
    for k in range(ABREAST):
        end[k] = idle
    while walks < end:
        for k in range(ABREAST):
            nodes[k] = walks[k].node
        for _ in range(steps):
            for k in range(ABREAST):
                nodes[k] = step(nodes[k], walks[k].row)
        for k in range(ABREAST):
            row = walks[k].row
            at_split = -<uint64_t>(nodes[k][0] < least_leaf)
            row.total += <uint32_t>(nodes[k][0] & ~at_split)
            kept.node = nodes[k]
            kept.row = row
            kept = <Walk*>(<char*>kept + (at_split & sizeof(Walk)))
        walks += ABREAST
        if ahead.line < ahead.end:
            for k in range(ahead.pace):
                prefetch(ahead.line + k * LINE, 0, 2)
            ahead.line += ahead.pace * LINE
    return kept


cdef void run(
    const void* opaque, void* scratch, const float* columns, int count, double* scores
) noexcept nogil:
    cdef const Plan* plan = <const Plan*>opaque
    cdef Walk* walks = <Walk*>scratch
    cdef char* rows = <char*>(walks + BATCH + ABREAST)
    cdef Row* spare = <Row*>(rows + BATCH * plan.row_bytes)
    cdef Walk idle = Walk(plan.nodes + plan.roots[plan.trees] - 1, spare)  # stays on a leaf
    cdef Walk* end
    cdef const Node* root
    cdef Py_ssize_t row_bytes = plan.row_bytes
    cdef Row* row
    cdef uint32_t* keys
    cdef Py_ssize_t i, f, tree, last, first = 0
    cdef Ahead ahead
    if count == 0:
        return
    for i in range(count):
        row = <Row*>(rows + i * plan.row_bytes)
        row.total = 0
        keys = row.keys
        for f in range(plan.width):
            keys[f] = key_of((<const uint32_t*>columns)[f * BATCH + i])
        keys[plan.width] = 0
    keys = spare.keys
    keys[plan.width] = 0

    # A full batch takes one tree at a time, and fetches the next. A few rows take many at once.
    while first < plan.trees:
        last = min(first + BATCH // count, plan.trees)
        end = walks
        for tree in range(first, last):
            root = plan.nodes + plan.roots[tree]
            for i in range(count):
                end[i] = Walk(root, <Row*>(rows + i * row_bytes))
            end += count
        ahead.line = <const char*>(plan.nodes + plan.roots[last])
        ahead.end = <const char*>(plan.nodes + plan.roots[min(last + 1, plan.trees)])
        ahead.pace = min((ahead.end - ahead.line) // (LINE * GROUPS) + 1, MAX_PACE)
        if last - first > 2:  # so few rows visit little of a tree
            ahead.end = ahead.line
        end = advance(walks, end, plan.first_steps, idle, &ahead)
        while end > walks:
            end = advance(walks, end, LATER_STEPS, idle, &ahead)
        first = last

    for i in range(count):
        scores[i] = (<Row*>(rows + i * plan.row_bytes)).total
    finish(&plan.link, columns, plan.width, count, scores)


def depths(const int32_t[::1] sizes, const uint8_t[::1] features):
    """The depth of each tree, or -1 where a child index is out of range. Sizes must be checked."""
    cdef int32_t[::1] found = np.zeros(sizes.shape[0], np.int32)
    cdef Py_ssize_t tree, node, level_end, child, root = 0
    for tree in range(sizes.shape[0]):
        node, child, level_end = 0, 1, 1
        while node < min(child, sizes[tree]):
            if node == level_end:
                found[tree] += 1
                level_end = child
            child += 2 * (features[root + node] != LEAF)
            node += 1
        if child != sizes[tree]:
            found[tree] = -1
        root += sizes[tree]
    return np.asarray(found)


def contributions(trees, const float[::1] row):
    """For each feature, the changes in the expected leaf at its splits on the row's paths."""
    cdef const int32_t[::1] sizes = trees.sizes
    cdef const uint8_t[::1] features = trees.features, shares = trees.shares
    cdef const float[::1] thresholds = trees.thresholds
    cdef const uint32_t[::1] leaves = trees.leaves
    cdef double[::1] expected = np.empty(trees.sizes.max()), credit = np.zeros(trees.width)
    cdef Py_ssize_t tree, node, child, split, leaf, root = 0, first_split = 0, first_leaf = 0
    cdef double share
    cdef uint8_t feature
    if row.shape[0] != credit.shape[0]:
        raise ValueError(f"the trees take {credit.shape[0]} features, not {row.shape[0]}")
    for tree in range(sizes.shape[0]):
        split = sizes[tree] // 2
        leaf = split + 1
        for node in reversed(range(sizes[tree])):
            if features[root + node] == LEAF:
                leaf -= 1
                expected[node] = leaves[first_leaf + leaf]
            else:
                split -= 1
                share, child = shares[first_split + split] / 255.0, 2 * split + 1
                expected[node] = (1 - share) * expected[child] + share * expected[child + 1]
        node = 0
        while features[root + node] != LEAF:
            feature = features[root + node]
            child = 2 * split + 1 + (row[feature] > thresholds[first_split + split])
            credit[feature] += expected[child] - expected[node]
            while node < child:
                split += features[root + node] != LEAF
                node += 1
        root += sizes[tree]
        first_split += sizes[tree] // 2
        first_leaf += sizes[tree] // 2 + 1
    return np.asarray(credit)


cdef class Walker:
    """Takes an `ensembles.trees.Trees`, which has checked its own arrays."""

    cdef Predictor predictor
    cdef Plan plan
    cdef int64_t[::1] nodes
    cdef const int64_t[::1] roots

    def __init__(self, trees, Link link):
        cdef const uint8_t[::1] features = trees.features
        cdef const uint32_t[::1] thresholds = trees.thresholds.view(np.uint32)
        cdef const uint32_t[::1] leaves = trees.leaves
        cdef Py_ssize_t tree, at, child, split = 0, leaf = 0
        cdef int width = trees.width
        self.roots = trees.roots
        self.nodes = np.empty(features.shape[0], np.int64)
        cdef Node* nodes = <Node*>&self.nodes[0]
        for tree in range(self.roots.shape[0] - 1):
            child = self.roots[tree] + 1
            for at in range(self.roots[tree], self.roots[tree + 1]):
                if features[at] == LEAF:
                    nodes[at] = <Node>width << 56 | leaves[leaf]
                    leaf += 1
                else:
                    nodes[at] = <Node>features[at] << 56 | <Node>(child - at) << 32
                    nodes[at] |= ~key_of(thresholds[split])
                    split += 1
                    child += 2
        self.plan = Plan(
            nodes=nodes,
            roots=&self.roots[0],
            trees=self.roots.shape[0] - 1,
            row_bytes=sizeof(Row) + width // 2 * 8,
            width=width,
            first_steps=min(trees.depths.max(), FIRST_STEPS),
            link=link,
        )
        scratch_bytes = (BATCH + ABREAST) * sizeof(Walk) + (BATCH + 1) * self.plan.row_bytes
        self.predictor = Predictor(run, &self.plan, scratch_bytes, width)

    def capsule(self):
        return PyCapsule_New(&self.predictor, "Predictor", NULL)
