"""Arrow's C data interface, and the reading of one array's layout into a Chunk."""

from chunks cimport NULLS, OFFSETS32, OFFSETS64, OTHER_TYPE, VIEWS, Buffer, Chunk, Slots, integer_at
from cpython.mem cimport PyMem_Calloc
from libc.stdint cimport int64_t, uint8_t

cdef struct ArrowSchema:
    const char* format
    const char* name
    const char* metadata
    int64_t flags
    int64_t n_children
    ArrowSchema** children
    ArrowSchema* dictionary
    void (*release)(ArrowSchema*) noexcept
    void* private_data

cdef struct ArrowArray:
    int64_t length
    int64_t null_count
    int64_t offset
    int64_t n_buffers
    int64_t n_children
    const uint8_t** buffers
    ArrowArray** children
    ArrowArray* dictionary
    void (*release)(ArrowArray*) noexcept
    void* private_data

cdef struct ArrowArrayStream:
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*) noexcept nogil
    int (*get_next)(ArrowArrayStream*, ArrowArray*) noexcept nogil
    const char* (*get_last_error)(ArrowArrayStream*) noexcept
    void (*release)(ArrowArrayStream*) noexcept
    void* private_data


cdef inline Slots _slots(const ArrowArray* array, int item_size) noexcept:
    cdef Slots slots = Slots(NULL, NULL, array.offset, array.length, item_size, item_size)
    if array.n_buffers > 1:
        slots.data = array.buffers[1]
        if array.null_count:
            slots.validity = array.buffers[0]
    return slots


cdef inline int describe_array(
    Chunk* chunk, const ArrowSchema* schema, const ArrowArray* array
) except -1:
    """Fills a zeroed chunk, which then owns `buffers`. The array must not be empty."""
    cdef int i, width
    chunk.rows = array.length
    if schema.dictionary:
        chunk.codes = _slots(array, 1 << b"csil".index((<bytes>schema.format).lower()))
        schema, array = schema.dictionary, array.dictionary
    cdef bytes code = schema.format
    if code.startswith(b"+"):
        raise TypeError("expected one column of names, not a table or a nested column")
    chunk.layout = {
        b"u": OFFSETS32, b"U": OFFSETS64, b"vu": VIEWS, b"n": NULLS
    }.get(code, OTHER_TYPE)
    chunk.values = _slots(array, 0)
    if chunk.layout in (NULLS, OTHER_TYPE) or array.length == 0:
        return 0

    chunk.buffer_count = array.n_buffers - 2
    chunk.buffers = <Buffer*>PyMem_Calloc(chunk.buffer_count, sizeof(Buffer))
    if not chunk.buffers:
        raise MemoryError()
    cdef int64_t end = array.offset + array.length
    if chunk.layout == VIEWS:
        chunk.buffers[0] = Buffer(array.buffers[1], 16 * end)
        for i in range(1, chunk.buffer_count):
            chunk.buffers[i].data = array.buffers[i + 1]
            chunk.buffers[i].size = integer_at(array.buffers[array.n_buffers - 1] + 8 * (i - 1), 8)
    else:
        # The interface does not pass the text's size; the last offset stands for it.
        width = 4 if chunk.layout == OFFSETS32 else 8
        chunk.buffers[0].data = array.buffers[2]
        chunk.buffers[0].size = integer_at(array.buffers[1] + width * end, width)
    return 0
