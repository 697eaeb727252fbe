"""Jaro-Winkler, maximised exactly over every order of both names' tokens."""

from jobs cimport Jobs, jobs_add, jobs_begin, jobs_run, jobs_want
from measures cimport JARO_WINKLER
from orders cimport MAX_ORDERS, MAX_PARTS, Orders, Side, best_of_orders, match_orders
from stage cimport MAX_LENGTH, SLACK, Text, char_t
from token_metrics cimport TokenBatch
from tokens cimport Name, append, join

cdef enum:
    FEWEST_TO_BOUND = 36  # combinations; fewer all go in the queue
    CACHED_CHARS = 8192  # the queue is run when its texts outgrow this

ctypedef struct Permuted:
    bint is_ready
    Orders orders
    char_t room[CACHED_CHARS + 2 * MAX_ORDERS * (MAX_LENGTH + 2) + SLACK]


cdef inline void _list_orders(Permuted* work) noexcept nogil:
    cdef int parts, place, order, k, known = 1
    for k in range(MAX_PARTS):
        work.orders.parts[0][k] = k
    for parts in range(1, MAX_PARTS):
        for place in range(parts):
            for order in range(known):
                for k in range(MAX_PARTS):
                    work.orders.parts[(place + 1) * known + order][k] = _swapped(
                        work.orders.parts[order][k], place, parts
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
            part = work.orders.parts[order][k]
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
    cdef double best
    cdef int i, x, y, row
    if not work.is_ready:
        _list_orders(work)
    jobs_begin(jobs)
    jobs_want(jobs, JARO_WINKLER, results)
    jobs.keeps_best = True
    for i in range(batch.count):
        if free - &work.room[0] > CACHED_CHARS:
            jobs_run(jobs)
            free = work.room
        more, fewer, row = batch.pairs[i].a, batch.pairs[i].b, batch.pairs[i].row
        if more.count < fewer.count:
            more, fewer = fewer, more
        free = _write_orders(work, more, &a, free)
        free = _write_orders(work, fewer, &b, free)
        results[row] = 0
        if a.orders * b.orders >= FEWEST_TO_BOUND and match_orders(&work.orders, &a, &b):
            best = best_of_orders(&work.orders, &a, &b, jobs, row)
            results[row] = max(results[row], best)
            continue
        for x in range(a.orders):
            for y in range(b.orders):
                jobs_add(jobs, Text(a.texts[x], a.length), Text(b.texts[y], b.length), row)
    jobs_run(jobs)
