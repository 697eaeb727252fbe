# cython: binding=True
"""Functions that answer for one pair of strings at once, and pass anything else on."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from decode cimport PyUnicode_GET_LENGTH, decode, span_of_str
from scratch cimport Block, borrow, give_back
from source cimport HEADROOM, MAX_BYTES
from stage cimport MAX_LENGTH, SLACK, Batch, Stage, Text, char_t

# The GIL is held throughout, so one set of buffers serves every caller.
cdef Batch batch
cdef char_t[2][SLACK + MAX_LENGTH + SLACK] chars
cdef unsigned char[2 * HEADROOM + MAX_BYTES] copy
cdef Block* pool = NULL


cdef inline bint is_plain(name) noexcept:
    return isinstance(name, str) and PyUnicode_GET_LENGTH(<void*>name) <= MAX_LENGTH


cdef inline Text read(name, int side) noexcept:
    cdef char_t* end = &chars[side][SLACK + MAX_LENGTH]
    cdef Py_ssize_t length = decode(span_of_str(<void*>name), end, copy)
    return Text(end - length, length)


cdef class PairScorer:
    """Runs a stage of one column on two strings."""

    cdef object owner
    cdef const Stage* stage
    cdef void* scratch

    def __cinit__(self, stage):
        cdef Block* borrowed = NULL
        self.owner = stage
        self.stage = <Stage*>PyCapsule_GetPointer(stage.capsule(), "Stage")
        # Every metric stage asks for the same block, so all scorers come to share one.
        self.scratch = borrow(
            &pool, &borrowed, <void*>self.stage.run, self.stage.scratch_bytes
        ).memory
        give_back(&pool, &borrowed)

    cdef inline double score(self, a, b) noexcept:
        cdef double result
        batch.count = 1
        batch.a[0], batch.b[0] = read(a, 0), read(b, 1)
        self.stage.run(self.stage.plan, self.scratch, &batch, &result)
        return result


def similarity_function(make_stage, on_columns, with_options):
    """`tm.similarity`. Each metric's stage is made when it is first named."""
    cdef dict scorers = {}

    def similarity(a, b, metric="jaro_winkler", *, k=None, t=None, threads=None):
        if k is not None or t is not None or type(metric) is not str:
            return with_options(a, b, metric, k=k, t=t, threads=threads)
        cdef PairScorer scorer = scorers.get(metric)
        if scorer is None:
            scorer = scorers[metric] = PairScorer(make_stage((metric,)))
        if is_plain(a) and is_plain(b):
            return scorer.score(a, b)
        return on_columns(a, b, scorer.owner, threads)

    return similarity


def metric_function(name, similarity):
    """`similarity` for one metric."""

    def metric(a, b, *, k=None, t=None, threads=None):
        if k is None and t is None and threads is None:
            return similarity(a, b, name)
        return similarity(a, b, name, k=k, t=t, threads=threads)

    return metric
