"""Jaro-Winkler, maximised exactly over every order of both names' tokens.

Most pairs have a few combinations of orders, and all are scored. Where there are many, a bound
rules most out first: the matched characters that stand in order form a common subsequence, and
the longest one costs a quarter as much to find as Jaro does.
"""

from jaro cimport MAX_PREFIX, common_prefix, jaro_similarity, winkler_boost
from jobs cimport Jobs, jobs_add, jobs_begin, jobs_run, jobs_want
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.string cimport memcpy
from matches cimport LANE_LENGTH, LANE_ROWS, LANE_WORDS, Shape, match_lanes
from measures cimport JARO_WINKLER
from stage cimport MAX_LENGTH, SLACK, Text, char_t
from token_metrics cimport TokenBatch
from tokens cimport Name, append, join
from words cimport (
    LANES, count_bits, lane_of, lanes, lanes_any, lanes_equal, lanes_less, lanes_of, top_bit,
    transpose_texts,
)

cdef enum:
    MAX_PARTS = 5  # the fifth and later tokens count as one
    MAX_ORDERS = 120
    MAX_VECTORS = 15 * MAX_ORDERS  # of combinations, at the narrowest eight lanes
    FEWEST_TO_BOUND = 96
    ORDERS_ROOM = 2 * MAX_ORDERS * (MAX_LENGTH + 1)

ctypedef struct Side:
    int parts
    int orders
    int length
    int32_t starts[MAX_PARTS + 1]  # of each part in the first order, its space included
    const char_t* texts[128]

ctypedef struct Permuted:
    bint is_ready
    # Listed so that the first n! orders move only the first n parts.
    uint8_t orders[MAX_ORDERS][MAX_PARTS]
    char_t room[2 * ORDERS_ROOM + SLACK]
    lanes common[MAX_VECTORS]
    lanes prefixes[MAX_VECTORS]


cdef inline void _list_orders(Permuted* work) noexcept nogil:
    cdef int parts, place, order, k, known = 1
    for k in range(MAX_PARTS):
        work.orders[0][k] = k
    for parts in range(1, MAX_PARTS):
        for place in range(parts):
            for order in range(known):
                for k in range(MAX_PARTS):
                    work.orders[(place + 1) * known + order][k] = _swapped(
                        work.orders[order][k], place, parts
                    )
        known *= parts + 1
    work.is_ready = True


cdef inline int _swapped(int part, int x, int y) noexcept nogil:
    return y if part == x else x if part == y else part


cdef inline char_t* _write_orders(
    Permuted* work, Name name, Side* side, char_t* free
) noexcept nogil:
    cdef int order, k, part
    side.parts = min(name.count, MAX_PARTS)
    side.orders = 1
    if name.count == 1:
        side.texts[0], side.length = name.tokens[0].chars, name.tokens[0].length
        side.starts[0], side.starts[1] = 0, side.length + 1
        return free
    side.texts[0], side.length = free, join(name, free).length
    side.starts[0] = 0
    for k in range(side.parts):
        side.orders *= k + 1
        side.starts[k + 1] = side.starts[k] + name.tokens[k].length + 1
    side.starts[side.parts] = side.length + 1
    free += side.length + 17  # clear of what `append` reads from the first order
    for order in range(1, side.orders):
        side.texts[order] = free
        for k in range(side.parts):
            part = work.orders[order][k]
            free = append(
                free, side.texts[0] + side.starts[part], side.starts[part + 1] - side.starts[part]
            )
    return free


cdef inline void permuted_jaro_winkler(
    TokenBatch* batch, Permuted* work, Jobs* jobs, double* results
) noexcept nogil:
    cdef char_t* free = work.room
    cdef Side a, b
    cdef Name more, fewer
    cdef int i, x, y, row
    if not work.is_ready:
        _list_orders(work)
    jobs_begin(jobs)
    jobs_want(jobs, JARO_WINKLER, results)
    jobs.keeps_best = True
    for i in range(batch.count):
        if free - &work.room[0] > 8192:  # stay in cache
            jobs_run(jobs)
            free = work.room
        more, fewer, row = batch.pairs[i].a, batch.pairs[i].b, batch.pairs[i].row
        if more.count < fewer.count:
            more, fewer = fewer, more
        free = _write_orders(work, more, &a, free)
        free = _write_orders(work, fewer, &b, free)
        results[row] = 0
        if a.orders * b.orders >= FEWEST_TO_BOUND and _bound_orders(work, &a, &b):
            _score_promising(work, &a, &b, jobs, results, row)
            continue
        for x in range(a.orders):
            for y in range(b.orders):
                jobs_add(jobs, Text(a.texts[x], a.length), Text(b.texts[y], b.length), row)
    jobs_run(jobs)


cdef inline bint _bound_orders(Permuted* work, Side* a, const Side* b) noexcept nogil:
    """Finds every combination's common prefix and longest common subsequence, if lanes can."""
    cdef lanes[LANE_ROWS] a_columns
    cdef lanes[LANE_ROWS] b_columns
    cdef lanes[LANE_WORDS * LANE_ROWS] rows
    cdef lanes[MAX_PREFIX] first_rows
    cdef uint8_t[MAX_ORDERS][LANE_LENGTH + 16] row_orders
    cdef uint8_t[LANE_LENGTH + 17] in_turn
    cdef Shape shape
    cdef int group, order, j, k, part
    if max(a.length, b.length) > LANE_LENGTH:
        return False
    for j in range(b.length):
        if b.texts[0][j] > 0xFFFF:
            return False
        b_columns[j] = lanes_of(b.texts[0][j])
    b_columns[b.length] = lanes_of(32)
    for order in range(a.orders, (a.orders + LANES - 1) // LANES * LANES):
        a.texts[order] = a.texts[0]

    # Another order of b has the same rows as the first, in another order.
    for j in range(LANE_LENGTH + 1):
        in_turn[j] = j
    for order in range(b.orders):
        memcpy(row_orders[order], in_turn, MAX_PREFIX)
        j = 0
        for k in range(b.parts):
            part = work.orders[order][k]
            memcpy(&row_orders[order][j], &in_turn[b.starts[part]], 16)
            if b.starts[part + 1] - b.starts[part] > 16:
                memcpy(
                    &row_orders[order][j], &in_turn[b.starts[part]],
                    b.starts[part + 1] - b.starts[part],
                )
            j += b.starts[part + 1] - b.starts[part]

    for group in range((a.orders + LANES - 1) // LANES):
        if not transpose_texts(&a.texts[group * LANES], a.length, a_columns):
            return False
        shape = match_lanes(
            rows, a_columns, lanes_of(a.length), a.length,
            b_columns, lanes_of(b.length + 1), b.length + 1, False,
        )
        for order in range(b.orders):
            for j in range(min(b.length, MAX_PREFIX)):
                first_rows[j] = rows[row_orders[order][j]]
            k = group * b.orders + order
            work.prefixes[k] = common_prefix(&first_rows[0], 0, lanes_of(b.length))
            if shape.words == 1:
                work.common[k] = _subsequence(rows, row_orders[order], b.length, 1)
            elif shape.words == 2:
                work.common[k] = _subsequence(rows, row_orders[order], b.length, 2)
            elif shape.words == 3:
                work.common[k] = _subsequence(rows, row_orders[order], b.length, 3)
            else:
                work.common[k] = _subsequence(rows, row_orders[order], b.length, 4)
    return True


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


cdef inline void _add_combination(
    Jobs* jobs, const Side* a, const Side* b, int index, int lane, int row
) noexcept nogil:
    cdef const char_t* a_text = a.texts[index // b.orders * LANES + lane]
    jobs_add(jobs, Text(a_text, a.length), Text(b.texts[index % b.orders], b.length), row)


cdef inline void _score_promising(
    Permuted* work, const Side* a, const Side* b, Jobs* jobs, double* results, int row
) noexcept nogil:
    cdef int vectors = (a.orders + LANES - 1) // LANES * b.orders
    cdef int shared = _shared_characters(jobs, a, b)
    cdef int[MAX_PREFIX + 1] needs
    cdef lanes promise, most = lanes_of(0), where = lanes_of(0), better, need, passes
    cdef double best = -1
    cdef int index, lane, prefix

    # Each lane's most promising combination sets the first score to beat.
    for index in range(vectors):
        promise = work.common[index] + work.prefixes[index] * 2
        better = lanes_less(most, promise)
        most = (most & ~better) | (promise & better)
        where = (where & ~better) | (lanes_of(index) & better)
    for lane in range(LANES):
        _add_combination(jobs, a, b, lane_of(&where, lane), lane, row)
    jobs_run(jobs)

    for prefix in range(MAX_PREFIX + 1):
        needs[prefix] = 0
    for index in range(vectors):
        if results[row] > best:
            best = results[row]
            if best == 1:
                return
            _raise_needs(needs, best, shared, a, b)
        need = lanes_of(0)
        for prefix in range(MAX_PREFIX + 1):
            need |= lanes_equal(work.prefixes[index], lanes_of(prefix)) & <uint16_t>needs[prefix]
        passes = ~lanes_less(work.common[index], need)
        if not lanes_any(passes):
            continue
        for lane in range(LANES):
            if lane_of(&passes, lane):
                _add_combination(jobs, a, b, index, lane, row)
        if jobs.count >= 8 * LANES:
            jobs_run(jobs)
