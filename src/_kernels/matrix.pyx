"""Every name of one column against every name of another, by an edit or Jaro measure.

One column, the choices, is cut into blocks of BATCH names that become panels. A row of the
schedule is one name of the other, the queries, against one block.
"""

cimport numpy as cnp
from cells cimport Matrix, matrix_of, store
from cpython.pycapsule cimport PyCapsule_GetPointer
from form cimport Form, apply_form
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t
from libc.string cimport memset
from panel cimport Panel, fill_panel, longest_in_lanes, query_panel
from schedule cimport Schedule, Share, finish, refuse_missing
from scratch cimport Block, borrow
from source cimport Reader, Source
from stage cimport BATCH, Batch, Text
from words cimport prefetch

cnp.import_array()

cdef enum:
    FIRST_QUERIES = 16  # in the step that is timed on one thread
    MOST_QUERIES = 128  # in a step, which keeps it short even where the choices are long
    FEW_CHOICES = 128  # below this, the longer column fills the lanes better

ctypedef fused bits:
    int8_t
    int16_t
    int32_t
    int64_t

ctypedef struct Task:
    Schedule schedule
    const Form* form
    Matrix out  # a row for each query
    int query_side
    Py_ssize_t query_count
    Py_ssize_t choice_count
    bint is_symmetric
    bint refuses_missing
    double missing

ctypedef struct Worker:
    Share share
    Panel* panel
    void* metric_scratch
    Py_ssize_t first_choice  # the choices that are in the panel
    int choice_count
    Text queries[BATCH]
    Text choices[BATCH]
    Batch batch

cdef Block* pool = NULL


cdef int read(
    const Task* task, Share* share, int side, Py_ssize_t first, int count, Text* texts
) noexcept nogil:
    cdef const Source* source = task.schedule.sources[side]
    cdef Reader* reader = &share.readers[side]
    count = source.read(source.column, reader, first, count, texts)
    return 0 if count and task.refuses_missing and refuse_missing(reader, first) else count


cdef int load_choices(const Task* task, Worker* worker, Py_ssize_t first, int count) noexcept nogil:
    if worker.first_choice != first:
        count = read(task, &worker.share, 1 - task.query_side, first, count, worker.choices)
        fill_panel(worker.panel, task.form, worker.choices, count)
        worker.first_choice, worker.choice_count = first, count
    return worker.choice_count


cdef void score_long_pairs(
    const Form* form, Worker* worker, Text query, bint is_all, double* scores
) noexcept nogil:
    """Jaro of names that do not fit in a lane, by the metric's own stage."""
    cdef Batch* batch = &worker.batch
    cdef double[BATCH] found
    cdef int i
    batch.count = worker.choice_count if is_all else worker.panel.long_count
    for i in range(batch.count):
        batch.a[i], batch.b[i] = query, worker.choices[i if is_all else worker.panel.long_names[i]]
    form.metric.run(form.metric.plan, worker.metric_scratch, batch, found)
    apply_form(form, found, NULL, batch.count)
    for i in range(batch.count):
        scores[i if is_all else worker.panel.long_names[i]] = found[i]


cdef void score_query(const Task* task, Worker* worker, Text query, double* scores) noexcept nogil:
    cdef const Reader* reader = &worker.share.readers[1 - task.query_side]
    cdef bint is_long = query.length > longest_in_lanes(task.form)
    cdef int i
    if not is_long:
        query_panel(worker.panel, task.form, query, scores, worker.choice_count)
    if is_long or worker.panel.long_count:
        score_long_pairs(task.form, worker, query, is_long, scores)
    for i in range(reader.missing_count):
        scores[reader.missing[i]] = task.missing


cdef void score_tile(
    const Task* task, Worker* worker, Py_ssize_t first_query, int query_count
) noexcept nogil:
    cdef const Reader* reader = &worker.share.readers[task.query_side]
    cdef const Matrix* out = &task.out
    cdef char* cells = out.data + first_query * out.row_stride
    cdef double[BATCH] scores
    cdef int i, j, missing_seen = 0
    cells += worker.first_choice * out.column_stride
    for i in range(query_count):
        if out.column_stride == out.item_size:  # the row arrives while it is being scored
            for j in range((worker.choice_count * out.item_size) >> 6):
                prefetch(cells + i * out.row_stride + 64 * j)
        if missing_seen < reader.missing_count and reader.missing[missing_seen] == i:
            missing_seen += 1
            for j in range(worker.choice_count):
                scores[j] = task.missing
        else:
            score_query(task, worker, worker.queries[i], scores)
        store(out, cells + i * out.row_stride, out.column_stride, scores, worker.choice_count)


cdef void mirror_as(
    bits* cells, Py_ssize_t size, Py_ssize_t top, int height, Py_ssize_t left, int width
) noexcept nogil:
    cdef Py_ssize_t row, column, start = top
    while start < top + height:
        # Strips of few rows stay in cache even where the size is a power of two.
        for column in range(left, left + width):
            for row in range(start, min(start + 16, top + height)):
                cells[column * size + row] = cells[row * size + column]
        start += 16


cdef void mirror(
    const Task* task, Py_ssize_t top, int height, Py_ssize_t left, int width
) noexcept nogil:
    """Copies a tile to the other side of the diagonal."""
    if task.out.item_size == 1:
        mirror_as(<int8_t*>task.out.data, task.query_count, top, height, left, width)
    elif task.out.item_size == 2:
        mirror_as(<int16_t*>task.out.data, task.query_count, top, height, left, width)
    elif task.out.item_size == 4:
        mirror_as(<int32_t*>task.out.data, task.query_count, top, height, left, width)
    else:
        mirror_as(<int64_t*>task.out.data, task.query_count, top, height, left, width)


cdef int step(const void* opaque_task, Share* share) noexcept nogil:
    cdef const Task* task = <const Task*>opaque_task
    cdef Worker* worker = <Worker*>share
    cdef Py_ssize_t query = share.next_row % task.query_count
    cdef Py_ssize_t start = share.next_row // task.query_count * BATCH
    cdef Py_ssize_t choice = start, end = min(start + BATCH, task.choice_count)
    cdef int count = min(share.end_row - share.next_row, task.query_count - query)
    if task.is_symmetric and query >= end:  # the mirror image of a later block fills these in
        share.next_row += count
        return count
    if task.is_symmetric:
        count = min(count, (start if query < start else end) - query)
    count = read(task, share, task.query_side, query, min(count, MOST_QUERIES), worker.queries)
    if count == 0:
        return 0
    while choice < end:  # more than once only where long names overflow a read
        if not load_choices(task, worker, choice, end - choice):
            return 0
        score_tile(task, worker, query, count)
        if task.is_symmetric and query < start:
            mirror(task, query, count, choice, worker.choice_count)
        choice += worker.choice_count
    share.next_row += count
    return count


cdef Share* new_worker(const void* opaque_task, Block** borrowed) except NULL:
    cdef const Task* task = <const Task*>opaque_task
    cdef Worker* worker = <Worker*>borrow(&pool, borrowed, <void*>new_worker, sizeof(Worker)).memory
    worker.first_choice = -1
    worker.panel = <Panel*>borrow(&pool, borrowed, <void*>load_choices, sizeof(Panel)).memory
    worker.metric_scratch = borrow(
        &pool, borrowed, <void*>task.form.metric.run, task.form.metric.scratch_bytes
    ).memory
    return &worker.share


cdef int check_step(const void* opaque_task, Share* share) noexcept nogil:
    cdef const Task* task = <const Task*>opaque_task
    cdef int count = read(
        task, share, 1 - task.query_side, share.next_row, share.end_row - share.next_row,
        (<Worker*>share).choices,
    )
    share.next_row += count
    return count


cdef int run(
    Task* task, int (*each_step)(const void*, Share*) noexcept nogil, Py_ssize_t rows, int claim,
    tuple columns, count_threads,
) except -1:
    task.schedule.step, task.schedule.new_share = each_step, new_worker
    task.schedule.rows, task.schedule.claim = rows, claim
    task.schedule.next_row, task.schedule.deadline = 0, 0
    return finish(&task.schedule, columns, count_threads, &pool)


def fill(cnp.ndarray out, a, b, form, missing, count_threads):
    """Sets out[i, j] to a FormStage's score of rows i and j of the Columns `a` and `b`.

    `out` is a C-ordered array of native integers or floats. `missing` and `count_threads` are
    as for driver.run_one. If `a` is `b`, only half is computed.
    """
    cdef Task task
    cdef Py_ssize_t blocks, rows = len(a), columns = len(b)
    if not (
        cnp.PyArray_ISCARRAY(out)
        and out.ndim == 2 and out.shape[0] == rows and out.shape[1] == columns
    ):
        raise ValueError(f"expected a writable C-ordered matrix of shape {(rows, columns)}")
    memset(&task, 0, sizeof(task))
    task.form = <Form*>PyCapsule_GetPointer(form.form_capsule(), "Form")
    task.out = matrix_of(out)
    task.query_count, task.choice_count = rows, columns
    if columns < min(rows, FEW_CHOICES):
        task.query_side, task.query_count, task.choice_count = 1, columns, rows
        task.out.row_stride, task.out.column_stride = task.out.column_stride, task.out.row_stride
    task.is_symmetric = a is b
    task.refuses_missing = missing is None
    task.missing = 0 if missing is None else missing
    blocks = (task.choice_count + BATCH - 1) // BATCH
    if blocks > 1 and task.query_count >= FEW_CHOICES:  # a bad row is found now, not at the end
        run(&task, check_step, task.choice_count, BATCH, (a, b), count_threads)
    run(&task, step, task.query_count * blocks, FIRST_QUERIES, (a, b), count_threads)
