"""Runs stages and a predictor over columns, batch by batch, on several threads."""

cimport numpy as cnp
from cells cimport Matrix, matrix_of, store, store_as
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport NAN
from libc.string cimport memset
from schedule cimport Schedule, Share, finish, refuse_missing
from scratch cimport Block, borrow
from source cimport Reader, Source
from stage cimport BATCH, Batch, Predictor, Stage, Text

cnp.import_array()

cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISALNUM(Py_UCS4 c)

cdef enum:
    MAX_STAGES = 8

ctypedef fused real:
    float
    double

ctypedef struct Task:
    Schedule schedule  # its sources are NULL where the input is `features`
    Matrix features
    Stage stages[MAX_STAGES]
    int stage_count
    Predictor predictor  # `run` is NULL without one
    int width
    Matrix out
    double missing  # the result for a missing name
    bint refuses_missing

ctypedef struct Worker:
    Share share
    void* scratch[MAX_STAGES + 1]
    double* columns
    float* rounded
    double scores[BATCH]
    Batch batch

cdef Block* pool = NULL


cdef inline bint is_nameless(Text text) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(text.length):
        if (text.chars[i] | 32) - 97u < 26u or Py_UNICODE_ISALNUM(text.chars[i]):
            return False
    return True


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


cdef int compute_features(const Task* task, Worker* worker, int count) noexcept nogil:
    """Gives how many rows fitted in the batch, or 0 on a bad row."""
    cdef Batch* batch = &worker.batch
    cdef const Source* source
    cdef double* columns = worker.columns
    cdef int i
    for i in range(2):
        source = task.schedule.sources[i]
        count = source.read(
            source.column, &worker.share.readers[i], worker.share.next_row, count,
            &batch.b[0] if i else &batch.a[0],
        )
        if count == 0:
            return 0
        if task.refuses_missing and refuse_missing(&worker.share.readers[i], worker.share.next_row):
            return 0
    batch.count = count
    for i in range(task.stage_count):
        task.stages[i].run(task.stages[i].plan, worker.scratch[i], batch, columns)
        columns += task.stages[i].width * BATCH
    return count


cdef int run_batch(const void* opaque_task, Share* share) noexcept nogil:
    cdef const Task* task = <const Task*>opaque_task
    cdef Worker* worker = <Worker*>share
    cdef int i, f, side, count = share.end_row - share.next_row, width = task.width
    cdef bint has_names = task.schedule.sources[0] != NULL
    cdef double* results = worker.columns
    cdef const Reader* reader
    cdef char* cells
    if has_names:
        count = compute_features(task, worker, count)
        if count == 0:
            return 0
        if task.predictor.run:
            for f in range(width):
                store_as(worker.rounded + f * BATCH, 1, results + f * BATCH, count)
        else:
            for side in range(2):
                reader = &share.readers[side]
                for i in range(reader.missing_count):
                    for f in range(width):
                        results[f * BATCH + reader.missing[i]] = task.missing
    else:
        cells = task.features.data + share.next_row * task.features.row_stride
        if task.features.item_size == 8:
            read_rows(worker.rounded, <double*>cells, &task.features, width, count)
        else:
            read_rows(worker.rounded, <float*>cells, &task.features, width, count)

    if task.predictor.run:
        results, width = worker.scores, 1
        task.predictor.run(
            task.predictor.plan, worker.scratch[<int>MAX_STAGES], worker.rounded, count, results
        )
        for i in range(count if has_names else 0):
            if is_nameless(worker.batch.a[i]) or is_nameless(worker.batch.b[i]):
                results[i] = NAN

    for f in range(width):
        cells = task.out.data + share.next_row * task.out.row_stride + f * task.out.column_stride
        store(&task.out, cells, task.out.row_stride, results + f * BATCH, count)
    share.next_row += count
    return count


cdef Share* new_worker(const void* opaque_task, Block** borrowed) except NULL:
    cdef const Task* task = <const Task*>opaque_task
    cdef size_t cells = task.width * BATCH
    cdef Worker* worker = <Worker*>borrow(&pool, borrowed, <void*>new_worker, sizeof(Worker)).memory
    cdef int i
    worker.columns = <double*>borrow(&pool, borrowed, <void*>run_batch, cells * 12).memory
    worker.rounded = <float*>(worker.columns + cells)
    for i in range(task.stage_count):
        worker.scratch[i] = borrow(
            &pool, borrowed, <void*>task.stages[i].run, task.stages[i].scratch_bytes
        ).memory
    if task.predictor.run:
        worker.scratch[<int>MAX_STAGES] = borrow(
            &pool, borrowed, <void*>task.predictor.run, task.predictor.scratch_bytes
        ).memory
    return &worker.share


cdef cnp.ndarray complete(Task* task, tuple columns, int type_number, bint is_flat, count_threads):
    cdef cnp.npy_intp[2] shape = [task.schedule.rows, task.width]
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(1 if is_flat else 2, shape, type_number, 0)
    task.out = matrix_of(out)
    task.schedule.step, task.schedule.new_share, task.schedule.claim = run_batch, new_worker, BATCH
    finish(&task.schedule, columns, count_threads, &pool)
    return out


cdef int begin(Task* task, a, b, stages) except -1:
    memset(task, 0, sizeof(Task))
    task.missing = NAN
    task.schedule.rows = len(b) if a.is_scalar else len(a)
    if len(b) != task.schedule.rows and not b.is_scalar:
        raise ValueError(f"the columns differ in length: a has {len(a)} rows and b has {len(b)}")
    if len(stages) > MAX_STAGES:
        raise ValueError(f"at most {<int>MAX_STAGES} stages can run together")
    for stage in stages:
        task.stages[task.stage_count] = (<Stage*>PyCapsule_GetPointer(stage.capsule(), "Stage"))[0]
        task.width += task.stages[task.stage_count].width
        task.stage_count += 1
    return 0


cdef int set_predictor(Task* task, predictor) except -1:
    task.predictor = (<Predictor*>PyCapsule_GetPointer(predictor.capsule(), "Predictor"))[0]
    if task.predictor.width != task.width:
        raise ValueError(f"the model takes {task.predictor.width} features, not {task.width}")
    return 0


def run(a, b, stages, predictor, bint is_double, count_threads):
    """Scores two Columns. `count_threads` is called only if there is work for several."""
    cdef Task task
    cdef int type_number = cnp.NPY_FLOAT64 if is_double else cnp.NPY_FLOAT32
    begin(&task, a, b, stages)
    if predictor is not None:
        set_predictor(&task, predictor)
    return complete(&task, (a, b), type_number, predictor is not None, count_threads)


def run_one(a, b, stage, cnp.dtype dtype, missing, count_threads):
    """A stage of one column, as a flat array of integers or floats.

    A row with a missing name gets `missing`, or raises a TypeError if that is None.
    """
    cdef Task task
    begin(&task, a, b, (stage,))
    if task.width != 1:
        raise ValueError(f"expected a stage of one column, not {task.width}")
    task.refuses_missing = missing is None
    task.missing = NAN if missing is None else missing
    return complete(&task, (a, b), dtype.type_num, True, count_threads)


def predict(cnp.ndarray features, predictor, count_threads):
    """Scores an aligned float32 or float64 matrix."""
    cdef Task task
    memset(&task, 0, sizeof(task))
    task.schedule.rows, task.width = features.shape[0], features.shape[1]
    task.features = matrix_of(features)
    set_predictor(&task, predictor)
    return complete(&task, (), cnp.NPY_FLOAT64, True, count_threads)
