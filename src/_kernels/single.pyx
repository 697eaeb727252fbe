# cython: binding=True
"""Functions that answer for one pair of strings at once, and pass anything else on."""

cimport cython
cimport numpy as cnp
from cells cimport Matrix, matrix_of, store
from decode cimport PyUnicode_GET_LENGTH, decode, span_of_str
from pipeline cimport Pipeline, Workspace, furnish, run_pipeline, set_predictor, set_stages
from scratch cimport Block, give_back
from source cimport HEADROOM, MAX_BYTES
from stage cimport BATCH, MAX_LENGTH, SLACK, Text, char_t

cnp.import_array()

# The GIL is held throughout, so one set of buffers serves every caller.
cdef Workspace space
cdef char_t[2][SLACK + MAX_LENGTH + SLACK] chars
cdef unsigned char[2 * HEADROOM + MAX_BYTES] copy
cdef Block* pool = NULL


cdef inline bint is_plain(name) noexcept:
    return isinstance(name, str) and PyUnicode_GET_LENGTH(<void*>name) <= MAX_LENGTH


cdef inline Text read(name, int side) noexcept:
    cdef char_t* end = &chars[side][SLACK + MAX_LENGTH]
    cdef Py_ssize_t length = decode(span_of_str(<void*>name), end, copy)
    return Text(end - length, length)


@cython.final
cdef class PairScorer:
    """Runs stages, and perhaps a predictor, on two strings. For anything else it gives None."""

    cdef Pipeline pipeline
    cdef tuple stages
    cdef object predictor

    def __cinit__(self, stages, predictor=None):
        self.stages, self.predictor = tuple(stages), predictor
        set_stages(&self.pipeline, self.stages)
        set_predictor(&self.pipeline, predictor)

    cdef double* run(self, a, b) except NULL:
        cdef Block* borrowed = NULL
        space.batch.count = 1
        space.batch.a[0], space.batch.b[0] = read(a, 0), read(b, 1)
        try:
            furnish(&space, &self.pipeline, &pool, &borrowed)
            return run_pipeline(&self.pipeline, &space)
        finally:
            give_back(&pool, &borrowed)

    cpdef score(self, a, b):
        """The predictor's score, or else the first feature."""
        return self.run(a, b)[0] if is_plain(a) and is_plain(b) else None

    def features(self, a, b, bint is_double):
        """A matrix of one row."""
        if not (is_plain(a) and is_plain(b)) or self.predictor is not None:
            return None
        cdef cnp.npy_intp[2] shape = [1, self.pipeline.width]
        cdef int f, type_number = cnp.NPY_FLOAT64 if is_double else cnp.NPY_FLOAT32
        cdef cnp.ndarray row = cnp.PyArray_EMPTY(2, shape, type_number, 0)
        cdef Matrix out = matrix_of(row)
        cdef const double* columns = self.run(a, b)
        for f in range(self.pipeline.width):
            store(&out, out.data + f * out.column_stride, out.row_stride, columns + f * BATCH, 1)
        return row


def similarity_function(make_stage, on_columns, with_options):
    """`tm.similarity`. Each metric's stage is made when it is first named."""
    cdef dict scorers = {}

    def similarity(a, b, metric="jaro_winkler", *, k=None, t=None, threads=None):
        if k is not None or t is not None or type(metric) is not str:
            return with_options(a, b, metric, k=k, t=t, threads=threads)
        cdef PairScorer scorer = scorers.get(metric)
        if scorer is None:
            scorer = scorers[metric] = PairScorer((make_stage((metric,)),))
        score = scorer.score(a, b)
        return on_columns(a, b, scorer.stages[0], threads) if score is None else score

    return similarity


def metric_function(name, similarity):
    """`similarity` for one metric."""

    def metric(a, b, *, k=None, t=None, threads=None):
        if k is None and t is None and threads is None:
            return similarity(a, b, name)
        return similarity(a, b, name, k=k, t=t, threads=threads)

    return metric
