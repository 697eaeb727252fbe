"""Jaro-Winkler, maximised exactly over every order of both names' tokens."""

from best_order cimport best_of_orders
from jobs cimport Jobs, jobs_add, jobs_begin, jobs_run, jobs_want
from measures cimport JARO_WINKLER
from order_tables cimport SLOTS, OrderTables, fill_order_tables
from orders cimport MAX_ORDERS, Orders, Parts, find_parts, write_orders
from stage cimport MAX_LENGTH, SLACK, Text, char_t
from token_metrics cimport TokenBatch
from tokens cimport Name

cdef enum:
    FEWEST_IN_SETS = 48  # combinations; fewer are quicker in the queue
    CACHED_CHARS = 8192  # the queue is run when its texts outgrow this

ctypedef struct Permuted:
    OrderTables tables
    char_t room[CACHED_CHARS + 2 * MAX_ORDERS * (MAX_LENGTH + 2) + SLACK]


cdef inline void permuted_jaro_winkler(
    TokenBatch* batch, const Orders* orders, Permuted* work, Jobs* jobs, double* results
) noexcept nogil:
    cdef char_t* free = work.room
    cdef const char_t* a_texts[MAX_ORDERS]
    cdef const char_t* b_texts[MAX_ORDERS]
    cdef Parts a, b
    cdef Name more, fewer
    cdef int i, x, y, row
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
        free = find_parts(fewer, &b, find_parts(more, &a, free))
        if a.orders * b.orders >= FEWEST_IN_SETS and max(a.length, b.length) < SLOTS - 1:
            fill_order_tables(&work.tables, orders, &a, &b, jobs.position_of)
            results[row] = best_of_orders(orders, &work.tables, &a, &b)
            continue
        free = write_orders(orders, &b, b_texts, write_orders(orders, &a, a_texts, free))
        results[row] = 0
        for x in range(a.orders):
            for y in range(b.orders):
                jobs_add(jobs, Text(a_texts[x], a.length), Text(b_texts[y], b.length), row)
    jobs_run(jobs)
