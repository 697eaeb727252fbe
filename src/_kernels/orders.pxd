"""Finds the best of many combinations of token orders, with the orders of `a` in lanes.

Every order of `b` has the same match rows in another sequence, so each group of lanes needs one
matrix. A bound rules most combinations out: the matched characters that stand in order form a
common subsequence, and the longest one costs a quarter as much to find as Jaro does.
"""

from jaro cimport MAX_PREFIX, common_prefix, jaro_similarity, winkler_boost
from jobs cimport Jobs, jobs_add
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy
from matches cimport LANE_LENGTH, LANE_ROWS, LANE_WORDS, Shape, match_lanes
from measures cimport JARO_WINKLER, Scores, score_jaro
from stage cimport Text, char_t
from words cimport (
    LANES, byte_lanes, count_bits, lane_of, lanes, lanes_equal, lanes_less, lanes_of, lowest_index,
    popcount, top_bit, top_bits, transpose_texts,
)

cdef enum:
    MAX_PARTS = 5  # the fifth and later tokens count as one
    MAX_ORDERS = 120
    MAX_GROUPS = 15  # at the narrowest, eight lanes
    WORTH_A_VECTOR = (LANES >> 3) + 1  # fewer candidates than this are quicker in the queue

ctypedef struct Side:
    int parts
    int orders
    int length
    int32_t starts[MAX_PARTS + 1]  # of each part in the first order, its space included
    const char_t* texts[128]

ctypedef struct Orders:
    # Listed so that the first n! orders move only the first n parts.
    uint8_t parts[MAX_ORDERS][MAX_PARTS]
    uint8_t b_rows[MAX_ORDERS][2 * LANE_LENGTH + 2]
    Shape shape
    lanes rows[MAX_GROUPS][LANE_WORDS * LANE_ROWS]
    lanes common[MAX_GROUPS][MAX_ORDERS]
    lanes prefixes[MAX_GROUPS][MAX_ORDERS]


cdef inline int _groups(const Side* a) noexcept nogil:
    return (a.orders + LANES - 1) // LANES


cdef inline bint match_orders(Orders* work, Side* a, const Side* b) noexcept nogil:
    """Fills `rows` and `b_rows`, unless the names do not fit in lanes."""
    cdef lanes[LANE_ROWS] a_columns
    cdef lanes[LANE_ROWS] b_columns
    cdef uint8_t[2 * LANE_LENGTH + 2] in_turn
    cdef int group, order, j, k, part, size
    if max(a.length, b.length) > LANE_LENGTH:
        return False
    for j in range(b.length):
        if b.texts[0][j] > 0xFFFF:
            return False
        b_columns[j] = lanes_of(b.texts[0][j])
    b_columns[b.length] = lanes_of(32)
    for order in range(a.orders, _groups(a) * LANES):
        a.texts[order] = a.texts[0]
    for group in range(_groups(a)):
        if not transpose_texts(&a.texts[group * LANES], a.length, a_columns):
            return False
        work.shape = match_lanes(
            work.rows[group], a_columns, lanes_of(a.length), a.length,
            b_columns, lanes_of(b.length + 1), b.length + 1, False,
        )
    work.shape.height = b.length

    for j in range(2 * LANE_LENGTH + 2):
        in_turn[j] = j
    for order in range(b.orders):
        j = 0
        for k in range(b.parts):
            part = work.parts[order][k]
            size = b.starts[part + 1] - b.starts[part]
            memcpy(&work.b_rows[order][j], &in_turn[b.starts[part]], 16)
            if size > 16:
                memcpy(&work.b_rows[order][j], &in_turn[b.starts[part]], size)
            j += size
    return True


cdef inline int _bound_all(Orders* work, const Side* a, const Side* b) noexcept nogil:
    """Fills `common` and `prefixes`, and gives the vector that promises most."""
    cdef lanes[MAX_PREFIX] first_rows
    cdef lanes common, prefix, better, most = lanes_of(0), where = lanes_of(0)
    cdef const lanes* rows
    cdef const uint8_t* b_rows
    cdef int group, order, j, lane = 0
    for group in range(_groups(a)):
        rows = work.rows[group]
        for order in range(b.orders):
            b_rows = work.b_rows[order]
            for j in range(MAX_PREFIX):
                first_rows[j] = rows[b_rows[j]]
            prefix = common_prefix(&first_rows[0], 0, lanes_of(b.length))
            if work.shape.words == 1:  # a constant keeps the words in registers
                common = _subsequence(rows, b_rows, b.length, 1)
            elif work.shape.words == 2:
                common = _subsequence(rows, b_rows, b.length, 2)
            elif work.shape.words == 3:
                common = _subsequence(rows, b_rows, b.length, 3)
            else:
                common = _subsequence(rows, b_rows, b.length, 4)
            work.common[group][order] = common
            work.prefixes[group][order] = prefix
            common += prefix + prefix
            better = lanes_less(most, common)
            most ^= (most ^ common) & better
            where ^= (where ^ lanes_of(group * MAX_ORDERS + order)) & better
    for j in range(LANES):
        if lane_of(&most, j) > lane_of(&most, lane):
            lane = j
    return lane_of(&where, lane)


cdef inline lanes _subsequence(
    const lanes* rows, const uint8_t* row_order, int height, int words
) noexcept nogil:
    """The length of the longest common subsequence: the zeros of Hyyrö's vector."""
    cdef lanes[4] unused
    cdef lanes hit, total, carry, length = lanes_of(0)
    cdef int j, w
    for w in range(words):
        unused[w] = lanes_of(0xFFFF)
    for j in range(height):
        carry = lanes_of(0)
        for w in range(words):
            hit = unused[w] & rows[w * LANE_ROWS + row_order[j]]
            total = unused[w] + hit + carry
            carry = top_bit(hit | (unused[w] & ~total))
            unused[w] = total | (unused[w] ^ hit)
    for w in range(words):
        length += count_bits(~unused[w])
    return length


cdef inline int _shared_characters(Jobs* jobs, const Side* a, const Side* b) noexcept nogil:
    cdef int32_t* tally = jobs.position_of
    cdef int i, shared = 0
    for i in range(a.length):
        tally[a.texts[0][i]] += 1
    for i in range(b.length):
        shared += tally[b.texts[0][i]] > 0
        tally[b.texts[0][i]] -= tally[b.texts[0][i]] > 0
    for i in range(a.length):
        tally[a.texts[0][i]] = 0
    return shared


cdef inline void _raise_needs(
    int* needs, double best, int shared, const Side* a, const Side* b
) noexcept nogil:
    """needs[p] becomes the shortest subsequence with which a prefix of p could beat `best`."""
    cdef int prefix, need
    cdef double jaro
    for prefix in range(MAX_PREFIX, -1, -1):
        need = max(needs[prefix], needs[min(prefix + 1, MAX_PREFIX)])
        while need <= shared:
            # Halving rounds one stray character away. Beyond that the score, without rounding,
            # is convex in the number of matches, so it peaks at one end of their range.
            jaro = max(
                jaro_similarity(min(need + 1, shared), need, a.length, b.length),
                jaro_similarity(shared, need, a.length, b.length),
                jaro_similarity(max(shared - 1, need), need, a.length, b.length),
            )
            if winkler_boost(jaro, prefix) > best:
                break
            need += 1
        needs[prefix] = need


cdef inline double _best_in_vector(
    const Orders* work, const Side* a, const Side* b, int group, int order
) noexcept nogil:
    cdef lanes[LANE_WORDS * LANE_ROWS] rows
    cdef lanes longer = lanes_of(max(a.length, b.length))
    cdef Scores scores
    cdef double best = 0
    cdef int j, w
    for w in range(work.shape.words):
        for j in range(max(b.length, MAX_PREFIX)):
            rows[w * LANE_ROWS + j] = work.rows[group][w * LANE_ROWS + work.b_rows[order][j]]
    score_jaro(&rows[0], work.shape, longer, lanes_of(min(a.length, b.length)), &scores)
    for j in range(LANES):
        best = max(best, scores.of[<int>JARO_WINKLER][j])
    return best


cdef inline double best_of_orders(
    Orders* work, const Side* a, const Side* b, Jobs* jobs, int target
) noexcept nogil:
    """Gives the best that it scores itself, and queues the stray candidates that may beat that."""
    cdef int shared = _shared_characters(jobs, a, b)
    cdef int first = _bound_all(work, a, b)
    cdef double score, best = _best_in_vector(work, a, b, first // MAX_ORDERS, first % MAX_ORDERS)
    cdef int[MAX_PREFIX + 1] needs = [0, 0, 0, 0, 0]
    cdef lanes need
    cdef uint64_t passed
    cdef const char_t* text
    cdef int group, order, prefix
    _raise_needs(needs, best, shared, a, b)
    for group in range(_groups(a)):
        for order in range(b.orders):
            need = lanes_of(0)
            for prefix in range(MAX_PREFIX + 1):
                need |= (
                    lanes_equal(work.prefixes[group][order], lanes_of(prefix))
                    & <uint16_t>needs[prefix]
                )
            # Two bits a lane, of which one is kept; the spare lanes are left out.
            passed = top_bits(<byte_lanes>~lanes_less(work.common[group][order], need))
            passed &= 0x5555555555555555ULL >> 2 * max(32 + group * LANES - a.orders, 0)
            if not passed or group * MAX_ORDERS + order == first:
                continue
            if popcount(passed) >= WORTH_A_VECTOR:
                score = _best_in_vector(work, a, b, group, order)
                if score > best:
                    best = score
                    _raise_needs(needs, best, shared, a, b)
                continue
            while passed:
                text = a.texts[group * LANES + (lowest_index(passed) >> 1)]
                jobs_add(jobs, Text(text, a.length), Text(b.texts[order], b.length), target)
                passed &= passed - 1
    return best
