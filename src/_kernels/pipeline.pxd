"""Takes one batch of pairs through stages, and perhaps a predictor."""

from cells cimport store_as
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport NAN
from scratch cimport Block, borrow
from stage cimport BATCH, Batch, Predictor, Stage, Text

cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISALNUM(Py_UCS4 c)

cdef enum:
    MAX_STAGES = 8

ctypedef struct Pipeline:
    Stage stages[MAX_STAGES]
    int stage_count
    int width  # of the features
    Predictor predictor  # `run` is NULL without one

ctypedef struct Workspace:  # of one thread
    void* stage_scratch[MAX_STAGES]
    void* predictor_scratch
    double* columns
    float* rounded
    double scores[BATCH]
    Batch batch


cdef inline int set_stages(Pipeline* pipeline, stages) except -1:
    """`pipeline` must be zeroed."""
    cdef const Stage* found
    if len(stages) > MAX_STAGES:
        raise ValueError(f"at most {<int>MAX_STAGES} stages can run together")
    for stage in stages:
        found = <Stage*>PyCapsule_GetPointer(stage.capsule(), "Stage")
        pipeline.stages[pipeline.stage_count] = found[0]
        pipeline.stage_count += 1
        pipeline.width += found.width
    return 0


cdef inline int set_predictor(Pipeline* pipeline, predictor) except -1:
    if predictor is None:
        return 0
    pipeline.predictor = (<Predictor*>PyCapsule_GetPointer(predictor.capsule(), "Predictor"))[0]
    if pipeline.predictor.width != pipeline.width:
        raise ValueError(
            f"the model takes {pipeline.predictor.width} features, not {pipeline.width}"
        )
    return 0


cdef inline int furnish(
    Workspace* space, const Pipeline* pipeline, Block** pool, Block** borrowed
) except -1:
    cdef size_t cells = pipeline.width * BATCH
    cdef int i
    space.columns = <double*>borrow(pool, borrowed, pool, cells * 12).memory
    space.rounded = <float*>(space.columns + cells)
    for i in range(pipeline.stage_count):
        space.stage_scratch[i] = borrow(
            pool, borrowed, <void*>pipeline.stages[i].run, pipeline.stages[i].scratch_bytes
        ).memory
    if pipeline.predictor.run:
        space.predictor_scratch = borrow(
            pool, borrowed, <void*>pipeline.predictor.run, pipeline.predictor.scratch_bytes
        ).memory
    return 0


cdef inline double* run_predictor(
    const Pipeline* pipeline, Workspace* space, int count
) noexcept nogil:
    """From `rounded` to `scores`."""
    pipeline.predictor.run(
        pipeline.predictor.plan, space.predictor_scratch, space.rounded, count, space.scores
    )
    return space.scores


cdef inline double* run_pipeline(const Pipeline* pipeline, Workspace* space) noexcept nogil:
    """From `batch` to the columns of features, or with a predictor to one column of scores."""
    cdef const Batch* batch = &space.batch
    cdef double* columns = space.columns
    cdef int i
    for i in range(pipeline.stage_count):
        pipeline.stages[i].run(pipeline.stages[i].plan, space.stage_scratch[i], batch, columns)
        columns += pipeline.stages[i].width * BATCH
    if not pipeline.predictor.run:
        return space.columns
    for i in range(pipeline.width):
        store_as(space.rounded + i * BATCH, 1, space.columns + i * BATCH, batch.count)
    run_predictor(pipeline, space, batch.count)
    for i in range(batch.count):
        if _is_nameless(batch.a[i]) or _is_nameless(batch.b[i]):
            space.scores[i] = NAN
    return space.scores


cdef inline bint _is_nameless(Text text) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(text.length):
        if (text.chars[i] | 32) - 97u < 26u or Py_UNICODE_ISALNUM(text.chars[i]):
            return False
    return True
