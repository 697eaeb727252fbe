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


def metric_function(make_stage, in_general):
    """A function of (a, b) for one metric. Its stage is made when first needed."""
    cdef PairScorer scorer = None

    def metric(a, b, *, k=None, t=None, threads=None):
        nonlocal scorer
        if not (is_plain(a) and is_plain(b) and k is None and t is None):
            return in_general(a, b, k=k, t=t, threads=threads)
        if scorer is None:
            scorer = PairScorer(make_stage())
        return scorer.score(a, b)

    return metric


def similarity_function(make_stage, in_general):
    """The same for any metric, named in the call."""
    cdef dict scorers = {}

    def similarity(a, b, metric="jaro_winkler", *, k=None, t=None, threads=None):
        if not (is_plain(a) and is_plain(b) and k is None and t is None and type(metric) is str):
            return in_general(a, b, metric, k=k, t=t, threads=threads)
        scorer = scorers.get(metric)
        if scorer is None:
            scorer = scorers[metric] = PairScorer(make_stage(metric))
        return (<PairScorer>scorer).score(a, b)

    return similarity
