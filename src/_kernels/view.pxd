"""Reads a run of a column's rows as code points: the `read` of its Source."""

from chunks cimport (
    FIXED_WIDTH, MISSING, OBJECTS, OFFSETS32, OFFSETS64, VIEWS, Chunk, NpyString_acquire_allocator,
    NpyString_release_allocator, PyArray_StringDTypeObject, locate, npy_string_allocator,
)
from decode cimport LATIN1, Span, decode
from libc.stdint cimport int64_t
from source cimport DAMAGED, MAX_BYTES, NO_FAULT, STREAM_BYTES, TOO_LONG, Reader
from stage cimport BATCH, MAX_LENGTH, SIDE_CHARS, SLACK, Text, batch_load, char_t
from utf8 cimport Picks, decode_utf8
from words cimport prefetch

ctypedef struct View:
    Chunk* chunks
    Py_ssize_t chunk_count
    const int64_t* taken  # each row's place in the chunks, or NULL for its own
    Py_ssize_t step  # 0 where one name stands for every row
    const PyArray_StringDTypeObject* string_dtype
    const Picks* picks


cdef inline const Chunk* chunk_of(const View* view, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t middle, low = 0, high = view.chunk_count
    while high - low > 1:
        middle = (low + high) >> 1
        if view.chunks[middle].first_row <= row:
            low = middle
        else:
            high = middle
    return &view.chunks[low]


cdef inline Py_ssize_t stored_row(const View* view, Py_ssize_t row) noexcept nogil:
    return view.taken[row] if view.taken else row * view.step


cdef inline int locate_run(
    const View* view, const Chunk* stored, int layout, bint is_plain,
    npy_string_allocator* allocator, Reader* reader, Py_ssize_t first, int start, int count,
    Span* spans,
) noexcept nogil:
    """Locates rows from `start` for as long as they lie in one chunk, and says where it stopped."""
    cdef Chunk chunk = stored[0]  # local copies can stay in registers
    cdef View local = view[0]
    cdef Py_ssize_t row
    cdef Py_ssize_t i
    cdef int found
    if is_plain:  # as they are already, but now the compiler knows
        local.taken, local.step, chunk.codes.item_size = NULL, 1, 0
    for i in range(start, count):
        row = stored_row(&local, first + i) - chunk.first_row
        if <size_t>row >= <size_t>chunk.rows:
            return i
        found = locate(&chunk, layout, row, allocator, &spans[i])
        if found == NO_FAULT and spans[i].size > MAX_BYTES:
            found = TOO_LONG
        if found == NO_FAULT:
            if layout == VIEWS or not is_plain:  # else the text is in order, or was just read
                prefetch(spans[i].start)
        elif found == MISSING:
            spans[i] = Span(&reader.copy[0], 0, LATIN1, False)
            reader.missing[reader.missing_count] = i
            reader.missing_count += 1
        else:
            reader.fault, reader.fault_row = found, first + i
            return i
    return count


cdef inline int locate_rows(
    const View* view, npy_string_allocator* allocator, Reader* reader, Py_ssize_t first, int count,
    Span* spans,
) noexcept nogil:
    cdef const Chunk* chunk
    cdef int start, layout, i = 0
    cdef bint is_plain
    while i < count and not reader.fault:
        chunk = chunk_of(view, stored_row(view, first + i))
        start = i
        layout = chunk.layout
        is_plain = not view.taken and view.step == 1 and not chunk.codes.item_size
        # Naming the common cases gets each a loop of its own from the compiler.
        if layout == OBJECTS and is_plain:
            i = locate_run(view, chunk, OBJECTS, True, NULL, reader, first, i, count, spans)
        elif layout == VIEWS and is_plain:
            i = locate_run(view, chunk, VIEWS, True, NULL, reader, first, i, count, spans)
        elif layout == OFFSETS32 and is_plain:
            i = locate_run(view, chunk, OFFSETS32, True, NULL, reader, first, i, count, spans)
        elif layout == OFFSETS64 and is_plain:
            i = locate_run(view, chunk, OFFSETS64, True, NULL, reader, first, i, count, spans)
        else:
            i = locate_run(view, chunk, layout, False, allocator, reader, first, i, count, spans)
        if i == start and not reader.fault:  # someone changed the rows given to `take`
            reader.fault, reader.fault_row = DAMAGED, first + i
    return i


cdef inline int decode_units(
    Reader* reader, const Span* spans, int count, Text* texts
) noexcept nogil:
    cdef char_t* free = &reader.chars[<int>STREAM_BYTES]
    cdef int i
    for i in range(count):
        if free < &reader.chars[MAX_BYTES + SLACK]:
            return i
        texts[i].length = decode(spans[i], free, reader.copy)
        free -= spans[i].size
        texts[i].chars = free
    return count


cdef inline int count_fitting(
    Reader* reader, Py_ssize_t first, int count, Text* texts
) noexcept nogil:
    """How many of the decoded names fit in a batch."""
    cdef Py_ssize_t load = 0
    cdef int i, fitting = 0
    for i in range(count):
        if <size_t>texts[i].length > MAX_LENGTH:
            reader.fault = DAMAGED if texts[i].length < 0 else TOO_LONG
            reader.fault_row = first + i
            return 0
        load += batch_load(texts[i].length)
        fitting += load <= SIDE_CHARS
    return fitting


cdef inline int read(
    const void* column, Reader* reader, Py_ssize_t first, int count, Text* texts
) noexcept nogil:
    cdef const View* view = <const View*>column
    cdef npy_string_allocator* allocator = NULL
    cdef Span[BATCH] spans
    reader.fault = NO_FAULT
    reader.missing_count = 0
    if view.string_dtype:
        allocator = NpyString_acquire_allocator(view.string_dtype)
    count = locate_rows(view, allocator, reader, first, count, spans)
    if view.chunks.layout in (OBJECTS, FIXED_WIDTH):
        count = decode_units(reader, spans, count, texts)
    else:
        count = decode_utf8(reader, view.picks, spans, count, texts)
    count = count_fitting(reader, first, count, texts)
    if allocator:
        NpyString_release_allocator(allocator)
    while reader.missing_count and reader.missing[reader.missing_count - 1] >= count:
        reader.missing_count -= 1
    return 0 if reader.fault else count
