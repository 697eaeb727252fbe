"""Runs stages and a predictor over columns, batch by batch, on several threads."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer
from cython.parallel cimport prange
from libc.math cimport NAN
from libc.string cimport memset
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec
from scratch cimport Block, borrow, give_back
from source cimport Reader, Source
from stage cimport BATCH, Batch, Predictor, Stage, Text

cnp.import_array()

cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISALNUM(Py_UCS4 c)
    Py_ssize_t fetch_add "__sync_fetch_and_add"(Py_ssize_t* total, Py_ssize_t amount)

cdef enum:
    MAX_STAGES = 8
    MAX_THREADS = 1024

# Python gets a turn this often, for Ctrl-C and for its other threads.
cdef double SLICE_SECONDS = 0.02
cdef double WORTH_THREADS_SECONDS = 1e-4

ctypedef fused real:
    float
    double

ctypedef struct Matrix:
    char* data
    Py_ssize_t row_stride
    Py_ssize_t column_stride
    bint is_double

ctypedef struct Task:
    const Source* sources[2]  # NULL where the input is `features`
    Matrix features
    Stage stages[MAX_STAGES]
    int stage_count
    Predictor predictor  # `run` is NULL without one
    int width
    Matrix out
    Py_ssize_t rows
    Py_ssize_t claim  # how many rows a worker takes at a time
    double deadline
    char padding[64]  # keeps the one field that is written off the others' cache line
    Py_ssize_t next_row

ctypedef struct Worker:
    Py_ssize_t next_row  # it has claimed the rows from here to end_row
    Py_ssize_t end_row
    void* scratch[MAX_STAGES + 1]
    double* columns
    float* rounded
    double scores[BATCH]
    Batch batch
    Reader readers[2]

cdef Block* pool = NULL


cdef double now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef inline bint is_nameless(Text text) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(text.length):
        if (text.chars[i] | 32) - 97u < 26u or Py_UNICODE_ISALNUM(text.chars[i]):
            return False
    return True


cdef void write_rows(real* out, const double* columns, int width, int count) noexcept nogil:
    cdef int i, f
    if width == 1:
        for i in range(count):
            out[i] = <real>columns[i]
        return
    for f in range(width):
        for i in range(count):
            out[i * width + f] = <real>columns[f * BATCH + i]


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
        source = task.sources[i]
        count = source.read(
            source.column, &worker.readers[i], worker.next_row, count,
            &batch.b[0] if i else &batch.a[0],
        )
        if count == 0:
            return 0
    batch.count = count
    for i in range(task.stage_count):
        task.stages[i].run(task.stages[i].plan, worker.scratch[i], batch, columns)
        columns += task.stages[i].width * BATCH
    return count


cdef int run_batch(const Task* task, Worker* worker) noexcept nogil:
    cdef int i, f, side, count = worker.end_row - worker.next_row, width = task.width
    cdef double* results = worker.columns
    cdef const Reader* reader
    cdef char* cells
    if task.sources[0]:
        count = compute_features(task, worker, count)
        if count == 0:
            return 0
        if task.predictor.run:
            for f in range(width):
                write_rows(worker.rounded + f * BATCH, results + f * BATCH, 1, count)
        else:
            for side in range(2):
                reader = &worker.readers[side]
                for i in range(reader.missing_count):
                    for f in range(width):
                        results[f * BATCH + reader.missing[i]] = NAN
    else:
        cells = task.features.data + worker.next_row * task.features.row_stride
        if task.features.is_double:
            read_rows(worker.rounded, <double*>cells, &task.features, width, count)
        else:
            read_rows(worker.rounded, <float*>cells, &task.features, width, count)

    if task.predictor.run:
        results, width = worker.scores, 1
        task.predictor.run(
            task.predictor.plan, worker.scratch[<int>MAX_STAGES], worker.rounded, count, results
        )
        for i in range(count if task.sources[0] else 0):
            if is_nameless(worker.batch.a[i]) or is_nameless(worker.batch.b[i]):
                results[i] = NAN

    cells = task.out.data + worker.next_row * task.out.row_stride
    if task.out.is_double:
        write_rows(<double*>cells, results, width, count)
    else:
        write_rows(<float*>cells, results, width, count)
    worker.next_row += count
    return count


cdef void work(Task* task, Worker* worker) noexcept nogil:
    """Does at least one batch, if any is left, and goes on until the deadline."""
    while True:
        if worker.next_row >= worker.end_row:
            worker.next_row = fetch_add(&task.next_row, task.claim)
            worker.end_row = min(worker.next_row + task.claim, task.rows)
        if worker.next_row >= worker.end_row or not run_batch(task, worker):
            return
        if worker.next_row == task.rows or now() > task.deadline:
            return


cdef void work_together(Task* task, Worker** workers, int threads) noexcept nogil:
    cdef int i
    if threads == 1:
        work(task, workers[0])
        return
    for i in prange(threads, num_threads=threads, schedule="static", chunksize=1):
        work(task, workers[i])


cdef Worker* new_worker(const Task* task, Block** borrowed) except NULL:
    cdef size_t cells = task.width * BATCH
    cdef Worker* worker = <Worker*>borrow(&pool, borrowed, <void*>work, sizeof(Worker)).memory
    cdef int i
    worker.next_row = worker.end_row = worker.readers[0].fault = worker.readers[1].fault = 0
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
    return worker


cdef bint run_slice(Task* task, tuple columns, Worker** workers, int threads) except -1:
    """Works until the deadline, and says whether rows are left."""
    cdef Py_ssize_t first_bad = task.rows
    cdef const Reader* reader
    cdef bint is_unfinished, needs_gil = False
    cdef int i, side
    for side in range(len(columns)):
        task.sources[side] = <Source*>PyCapsule_GetPointer(columns[side].capsule(), "Source")
        needs_gil |= task.sources[side].needs_gil
    # Holding the GIL is what lets the workers read a list's strings without owning them.
    if needs_gil:
        work_together(task, workers, threads)
    else:
        with nogil:
            work_together(task, workers, threads)

    error = None
    is_unfinished = task.next_row < task.rows
    for i in range(threads):
        is_unfinished |= workers[i].next_row < workers[i].end_row
        for side in range(len(columns)):
            reader = &workers[i].readers[side]
            if reader.fault and reader.fault_row < first_bad:
                first_bad = reader.fault_row
                error = columns[side].error(reader.fault, first_bad, "ab"[side])
    if error is not None:
        raise error
    return is_unfinished


cdef int finish(Task* task, tuple columns, count_threads) except -1:
    cdef Worker* workers[MAX_THREADS]
    cdef Block* borrowed = NULL
    cdef Py_ssize_t done
    cdef double start
    cdef int i, threads = 1
    try:
        # One batch on this thread shows whether more threads would pay, and how many rows fit.
        workers[0] = new_worker(task, &borrowed)
        task.claim, start = BATCH, now()
        if not run_slice(task, columns, workers, 1):
            return 0
        done = task.next_row = workers[0].end_row = workers[0].next_row
        if (now() - start) * (task.rows - done) / done > WORTH_THREADS_SECONDS:
            threads = min(count_threads(), MAX_THREADS, (task.rows - 1) // done)
            task.claim = max(min(BATCH, (task.rows - done) // (4 * threads)), done)
        for i in range(1, threads):
            workers[i] = new_worker(task, &borrowed)

        while True:
            PyErr_CheckSignals()
            task.deadline = now() + SLICE_SECONDS
            if not run_slice(task, columns, workers, threads):
                return 0
            with nogil:
                pass
    finally:
        give_back(&pool, &borrowed)


cdef Matrix matrix_of(cnp.ndarray array):
    cdef Py_ssize_t column_stride = array.strides[array.ndim - 1]
    return Matrix(array.data, array.strides[0], column_stride, array.itemsize == 8)


cdef cnp.ndarray allocate_result(Task* task, bint is_double):
    cdef cnp.npy_intp[2] shape = [task.rows, task.width]
    cdef cnp.ndarray out = cnp.PyArray_EMPTY(
        1 if task.predictor.run else 2, shape, cnp.NPY_FLOAT64 if is_double else cnp.NPY_FLOAT32, 0
    )
    task.out = matrix_of(out)
    return out


cdef int set_predictor(Task* task, predictor) except -1:
    task.predictor = (<Predictor*>PyCapsule_GetPointer(predictor.capsule(), "Predictor"))[0]
    if task.predictor.width != task.width:
        raise ValueError(f"the model takes {task.predictor.width} features, not {task.width}")
    return 0


def run(a, b, stages, predictor, bint is_double, count_threads):
    """Scores two Columns. `count_threads` is called only if there is work for several."""
    cdef Task task
    memset(&task, 0, sizeof(task))
    task.rows = len(b) if a.is_scalar else len(a)
    if len(b) != task.rows and not b.is_scalar:
        raise ValueError(f"the columns differ in length: a has {len(a)} rows and b has {len(b)}")
    if len(stages) > MAX_STAGES:
        raise ValueError(f"at most {<int>MAX_STAGES} stages can run together")
    for stage in stages:
        task.stages[task.stage_count] = (<Stage*>PyCapsule_GetPointer(stage.capsule(), "Stage"))[0]
        task.width += task.stages[task.stage_count].width
        task.stage_count += 1
    if predictor is not None:
        set_predictor(&task, predictor)
    out = allocate_result(&task, is_double)
    finish(&task, (a, b), count_threads)
    return out


def predict(cnp.ndarray features, predictor, count_threads):
    """Scores an aligned float32 or float64 matrix."""
    cdef Task task
    memset(&task, 0, sizeof(task))
    task.rows, task.width = features.shape[0], features.shape[1]
    task.features = matrix_of(features)
    set_predictor(&task, predictor)
    out = allocate_result(&task, True)
    finish(&task, (), count_threads)
    return out
