"""Runs a pipeline over columns, batch by batch, on several threads."""

cimport numpy as cnp
from cells cimport Matrix, matrix_of, store
from libc.math cimport NAN
from libc.string cimport memset
from pipeline cimport (
    Pipeline, Workspace, furnish, run_pipeline, run_predictor, set_predictor, set_stages,
)
from schedule cimport Schedule, Share, finish, refuse_missing
from scratch cimport Block, borrow
from source cimport Reader, Source
from stage cimport BATCH, Batch

cnp.import_array()

ctypedef fused real:
    float
    double

ctypedef struct Task:
    Schedule schedule  # its sources are NULL where the input is `features`
    Matrix features
    Pipeline pipeline
    Matrix out
    int out_width
    double missing  # the result for a missing name
    bint refuses_missing

ctypedef struct Worker:
    Share share
    Workspace space

cdef Block* pool = NULL


cdef void read_rows(
    float* columns, const real* first, const Matrix* matrix, int width, int count
) noexcept nogil:
    cdef const char* cells
    cdef int i, f, start
    for start in range(0, count, 32):  # few enough rows to stay in cache
        for f in range(width):
            cells = <const char*>first + f * matrix.column_stride
            for i in range(start, min(start + 32, count)):
                columns[f * BATCH + i] = <float>(<const real*>(cells + i * matrix.row_stride))[0]


cdef int read_pairs(const Task* task, Share* share, Batch* batch) noexcept nogil:
    """Gives how many rows fitted in the batch, or 0 on a bad row."""
    cdef const Source* source
    cdef int side
    batch.count = share.end_row - share.next_row
    for side in range(2):
        source = task.schedule.sources[side]
        batch.count = source.read(
            source.column, &share.readers[side], share.next_row, batch.count,
            &batch.b[0] if side else &batch.a[0],
        )
        if batch.count == 0:
            return 0
        if task.refuses_missing and refuse_missing(&share.readers[side], share.next_row):
            return 0
    return batch.count


cdef int write_results(
    const Task* task, Share* share, const double* results, int count
) noexcept nogil:
    cdef char* cells = task.out.data + share.next_row * task.out.row_stride
    cdef int f
    for f in range(task.out_width):
        store(&task.out, cells, task.out.row_stride, results + f * BATCH, count)
        cells += task.out.column_stride
    share.next_row += count
    return count


cdef int run_on_names(const void* opaque_task, Share* share) noexcept nogil:
    cdef const Task* task = <const Task*>opaque_task
    cdef Workspace* space = &(<Worker*>share).space
    cdef int i, f, side, count = read_pairs(task, share, &space.batch)
    cdef const Reader* reader
    if count == 0:
        return 0
    cdef double* results = run_pipeline(&task.pipeline, space)
    for side in range(2):
        reader = &share.readers[side]
        for i in range(reader.missing_count):
            for f in range(task.out_width):
                results[f * BATCH + reader.missing[i]] = task.missing
    return write_results(task, share, results, count)


cdef int run_on_features(const void* opaque_task, Share* share) noexcept nogil:
    cdef const Task* task = <const Task*>opaque_task
    cdef Workspace* space = &(<Worker*>share).space
    cdef int count = share.end_row - share.next_row
    cdef char* cells = task.features.data + share.next_row * task.features.row_stride
    if task.features.item_size == 8:
        read_rows(space.rounded, <double*>cells, &task.features, task.pipeline.width, count)
    else:
        read_rows(space.rounded, <float*>cells, &task.features, task.pipeline.width, count)
    return write_results(task, share, run_predictor(&task.pipeline, space, count), count)


cdef Share* new_worker(const void* opaque_task, Block** borrowed) except NULL:
    cdef Worker* worker = <Worker*>borrow(&pool, borrowed, <void*>new_worker, sizeof(Worker)).memory
    furnish(&worker.space, &(<const Task*>opaque_task).pipeline, &pool, borrowed)
    return &worker.share


cdef cnp.ndarray complete(Task* task, tuple columns, int type_number, bint is_flat, count_threads):
    cdef cnp.npy_intp[2] shape = [task.schedule.rows, task.pipeline.width]
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(1 if is_flat else 2, shape, type_number, 0)
    task.out, task.out_width = matrix_of(out), 1 if is_flat else task.pipeline.width
    task.schedule.step = run_on_names if columns else run_on_features
    task.schedule.new_share, task.schedule.claim = new_worker, BATCH
    finish(&task.schedule, columns, count_threads, &pool)
    return out


cdef int begin(Task* task, a, b, stages) except -1:
    memset(task, 0, sizeof(Task))
    task.missing = NAN
    task.schedule.rows = len(a)
    if len(b) != task.schedule.rows and not b.is_scalar:
        if not a.is_scalar:
            raise ValueError(
                f"the columns differ in length: a has {len(a)} rows and b has {len(b)}"
            )
        task.schedule.rows = len(b)
    return set_stages(&task.pipeline, stages)


def run(a, b, stages, predictor, bint is_double, count_threads):
    """Scores two Columns. `count_threads` is from threads.thread_counter."""
    cdef Task task
    cdef int type_number = cnp.NPY_FLOAT64 if is_double else cnp.NPY_FLOAT32
    begin(&task, a, b, stages)
    set_predictor(&task.pipeline, predictor)
    return complete(&task, (a, b), type_number, predictor is not None, count_threads)


def run_one(a, b, stage, cnp.dtype dtype, missing, count_threads):
    """A stage of one column, as a flat array of integers or floats.

    A row with a missing name gets `missing`, or raises a TypeError if that is None.
    """
    cdef Task task
    begin(&task, a, b, (stage,))
    if task.pipeline.width != 1:
        raise ValueError(f"expected a stage of one column, not {task.pipeline.width}")
    task.refuses_missing = missing is None
    task.missing = NAN if missing is None else missing
    return complete(&task, (a, b), dtype.type_num, True, count_threads)


def predict(cnp.ndarray features, predictor, count_threads):
    """Scores an aligned float32 or float64 matrix."""
    cdef Task task
    memset(&task, 0, sizeof(task))
    task.schedule.rows, task.pipeline.width = features.shape[0], features.shape[1]
    task.features = matrix_of(features)
    set_predictor(&task.pipeline, predictor)
    return complete(&task, (), cnp.NPY_FLOAT64, True, count_threads)
