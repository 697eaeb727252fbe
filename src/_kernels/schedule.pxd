"""Shares rows of work among threads, in slices of time between which Python gets a turn."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer
from cython.parallel cimport prange
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec
from scratch cimport Block, give_back
from source cimport NOT_TEXT, Reader, Source
from stage cimport BATCH

cdef extern from * nogil:
    """
    static inline void in_parallel(void (*work)(void *, int), void *task, int threads) {
        _Pragma("omp parallel for num_threads(threads) schedule(static, 1)")
        for (int i = 0; i < threads; i++) work(task, i);
    }
    """
    # As prange, which however always lets go of the GIL, even inside a nogil function.
    void in_parallel(void (*work)(void*, int) noexcept nogil, void* task, int threads)
    Py_ssize_t fetch_add "__sync_fetch_and_add"(Py_ssize_t* total, Py_ssize_t amount)

cdef enum:
    MAX_THREADS = 1024
    SLICE_MICROSECONDS = 20000  # Python's other threads get a turn this often
    FREE_SLICE_MICROSECONDS = 100000  # where they run meanwhile, only Ctrl-C waits
    WORTH_THREADS_MICROSECONDS = 100

ctypedef struct Share:
    # The first field of whatever a thread works with.
    Py_ssize_t next_row  # it has claimed the rows from here to end_row
    Py_ssize_t end_row
    Reader readers[2]

ctypedef struct Schedule:
    # The first field of a task. `step` does some of a share's rows and moves its next_row on,
    # or gives 0 if one of its readers has a fault.
    int (*step)(const void* task, Share* share) noexcept nogil
    Share* (*new_share)(const void* task, Block** borrowed) except NULL
    const Source* sources[2]
    Py_ssize_t rows
    Py_ssize_t claim  # how many rows a thread takes at a time; set it for the first step
    double deadline
    char padding[64]  # keeps the one field that is written off the others' cache line
    Py_ssize_t next_row
    char more_padding[64]
    Share** shares


cdef inline bint refuse_missing(Reader* reader, Py_ssize_t first) noexcept nogil:
    """Makes a fault of the first missing name just read, and says whether there was one."""
    if reader.missing_count:
        reader.fault, reader.fault_row = NOT_TEXT, first + reader.missing[0]
    return reader.missing_count != 0


cdef inline double _microseconds() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return 1e6 * time.tv_sec + 1e-3 * time.tv_nsec


cdef inline void _work(void* opaque_task, int thread) noexcept nogil:
    """Does at least one step, if any is left, and goes on until the deadline."""
    cdef Schedule* task = <Schedule*>opaque_task
    cdef Share* share = task.shares[thread]
    while True:
        if share.next_row >= share.end_row:
            share.next_row = fetch_add(&task.next_row, task.claim)
            share.end_row = min(share.next_row + task.claim, task.rows)
        if share.next_row >= share.end_row or not task.step(task, share):
            return
        if share.next_row == task.rows or _microseconds() > task.deadline:
            return


cdef inline bint _run_slice(Schedule* task, tuple columns, int threads) except -1:
    """Works until the deadline, and says whether rows are left."""
    cdef Py_ssize_t first_bad = 0
    cdef Share** shares = task.shares
    cdef const Reader* reader
    cdef bint is_unfinished, needs_gil = False
    cdef int i, side
    for side in range(len(columns)):
        task.sources[side] = <Source*>PyCapsule_GetPointer(columns[side].capsule(), "Source")
        needs_gil |= task.sources[side].needs_gil
    # Holding the GIL is what lets the threads read a list's strings without owning them.
    if needs_gil and threads == 1:
        _work(task, 0)
    elif needs_gil:
        in_parallel(_work, task, threads)
    elif threads == 1:
        with nogil:
            _work(task, 0)
    else:
        for i in prange(threads, nogil=True, num_threads=threads, schedule="static", chunksize=1):
            _work(task, i)

    error = None
    is_unfinished = task.next_row < task.rows
    for i in range(threads):
        is_unfinished |= shares[i].next_row < shares[i].end_row
        for side in range(len(columns)):
            reader = &shares[i].readers[side]
            if reader.fault and (error is None or reader.fault_row < first_bad):
                first_bad = reader.fault_row
                error = columns[side].error(reader.fault, first_bad, "ab"[side])
    if error is not None:
        raise error
    return is_unfinished


cdef inline Share* _empty_share(Schedule* task, Block** borrowed) except NULL:
    cdef Share* share = task.new_share(task, borrowed)
    share.next_row = share.end_row = share.readers[0].fault = share.readers[1].fault = 0
    return share


cdef inline int finish(Schedule* task, tuple columns, count_threads, Block** pool) except -1:
    """Does every row. `count_threads` is called only if there is work for several; None is one."""
    cdef Share* shares[MAX_THREADS]
    cdef Block* borrowed = NULL
    cdef Py_ssize_t done
    cdef double start, work_left, slice_length = FREE_SLICE_MICROSECONDS
    cdef int i, threads = 1
    task.shares = shares
    try:
        # One step on this thread shows whether more threads would pay, and how many rows fit.
        shares[0] = _empty_share(task, &borrowed)
        start = _microseconds()
        if count_threads is None:
            task.deadline = start + SLICE_MICROSECONDS  # taking the GIL back can mean a long wait
        if not _run_slice(task, columns, 1):
            return 0
        done = task.next_row = shares[0].end_row = shares[0].next_row
        task.claim = BATCH
        work_left = (_microseconds() - start) * (task.rows - done) / done
        if count_threads is not None and work_left > WORTH_THREADS_MICROSECONDS:
            threads = min(count_threads(), MAX_THREADS, (task.rows - 1) // done)
            task.claim = max(min(BATCH, (task.rows - done) // (4 * threads)), done)
        for i in range(1, threads):
            shares[i] = _empty_share(task, &borrowed)
        for i in range(len(columns)):
            if task.sources[i].needs_gil:
                slice_length = SLICE_MICROSECONDS

        while True:
            PyErr_CheckSignals()
            task.deadline = _microseconds() + slice_length
            if not _run_slice(task, columns, threads):
                return 0
            with nogil:
                pass
    finally:
        give_back(pool, &borrowed)
