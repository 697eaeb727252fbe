"""Finds a row's string in each of the layouts that a column can have."""

from cpython.object cimport PyObject, PyTypeObject
from decode cimport UCS4, UTF8, Span, span_of_str
from libc.math cimport isnan
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy
from source cimport DAMAGED, HEADROOM, NOT_TEXT, NO_FAULT
from words cimport prefetch

cdef extern from "numpy/arrayobject.h" nogil:
    ctypedef struct npy_string_allocator
    ctypedef struct npy_packed_static_string
    ctypedef struct npy_static_string:
        size_t size
        const char* buf
    ctypedef struct PyArray_StringDTypeObject
    npy_string_allocator* NpyString_acquire_allocator(const PyArray_StringDTypeObject* dtype)
    void NpyString_release_allocator(npy_string_allocator* allocator)
    int NpyString_load(
        npy_string_allocator* allocator, const npy_packed_static_string* packed,
        npy_static_string* unpacked,
    )
    ctypedef struct PyFloatScalarObject:
        float obval
    PyTypeObject PyFloatArrType_Type

cdef extern from "Python.h" nogil:
    PyObject* Py_None
    bint is_str "PyUnicode_Check"(PyObject* value)
    bint is_float "PyFloat_Check"(PyObject* value)
    double float_value "PyFloat_AS_DOUBLE"(PyObject* value)

cdef enum:  # layouts
    OBJECTS
    FIXED_WIDTH  # NumPy's U
    PACKED  # NumPy's StringDType
    OFFSETS32
    OFFSETS64
    VIEWS
    NULLS
    OTHER_TYPE  # an Arrow type that is not text; only its nulls can be read

cdef enum:
    MISSING = -1  # a result of `locate`, beside the faults

ctypedef struct Buffer:
    const uint8_t* data
    int64_t size

ctypedef struct Slots:
    # Items of one size, with an optional Arrow validity bitmap.
    const uint8_t* data
    const uint8_t* validity
    Py_ssize_t offset
    Py_ssize_t count
    Py_ssize_t stride
    Py_ssize_t item_size

ctypedef struct Chunk:
    Py_ssize_t first_row
    Py_ssize_t rows
    int layout
    Slots values
    Slots codes  # in a dictionary, each row's index into `values`; otherwise no item size
    Buffer* buffers  # the text. For VIEWS, the views themselves come first, as they hold short text
    Py_ssize_t buffer_count
    PyObject* missing_markers[2]  # pandas's NA and NaT


cdef inline bint _is_null(const Slots* slots, Py_ssize_t index) noexcept nogil:
    return slots.validity != NULL and not slots.validity[index >> 3] >> (index & 7) & 1


cdef inline int64_t integer_at(const uint8_t* item, Py_ssize_t size) noexcept nogil:
    """Unsigned for sizes under 8."""
    cdef uint16_t two
    cdef uint32_t four
    cdef int64_t eight
    if size == 4:
        memcpy(&four, item, 4)
        return four
    if size == 8:
        memcpy(&eight, item, 8)
        return eight
    if size == 2:
        memcpy(&two, item, 2)
        return two
    return item[0]


cdef inline int _locate_object(const Chunk* chunk, PyObject* value, Span* span) noexcept nogil:
    if value != NULL and is_str(value):
        span[0] = span_of_str(value)
        return NO_FAULT
    if (
        value == NULL
        or value == Py_None
        or value == chunk.missing_markers[0]
        or value == chunk.missing_markers[1]
        or (is_float(value) and isnan(float_value(value)))
        or (value.ob_type == &PyFloatArrType_Type and isnan((<PyFloatScalarObject*>value).obval))
    ):
        return MISSING
    return NOT_TEXT


cdef inline int _locate_utf8(Buffer buffer, int64_t start, int64_t stop, Span* span) noexcept nogil:
    if start < 0 or stop < start or stop > buffer.size:
        return DAMAGED
    span[0] = Span(buffer.data + start, min(stop - start, 1 << 30), UTF8, start >= HEADROOM)
    return NO_FAULT


cdef inline int _locate_view(const Chunk* chunk, Py_ssize_t index, Span* span) noexcept nogil:
    cdef const uint8_t* view = chunk.values.data + 16 * index
    cdef int64_t size = integer_at(view, 4)
    cdef int64_t is_long = -<int64_t>(size > 12)
    cdef int64_t buffer = (integer_at(view + 8, 4) + 1) & is_long
    cdef int64_t start = (integer_at(view + 12, 4) & is_long) | ((16 * index + 4) & ~is_long)
    if buffer >= chunk.buffer_count:
        return DAMAGED
    return _locate_utf8(chunk.buffers[buffer], start, start + size, span)


cdef inline int locate(
    const Chunk* chunk, int layout, Py_ssize_t row, npy_string_allocator* allocator, Span* span
) noexcept nogil:
    """Gives NO_FAULT with `span` set, MISSING, or a fault. `layout` is the chunk's."""
    cdef const Slots* values = &chunk.values
    cdef const uint8_t* item
    cdef npy_static_string unpacked
    cdef Py_ssize_t size
    if layout == OBJECTS:
        item = values.data + row * values.stride
        if row + 24 < values.count:
            prefetch(_pointer(item + 24 * values.stride) + 8)
            prefetch(_pointer(item + 24 * values.stride) + 64)
        return _locate_object(chunk, <PyObject*>_pointer(item), span)

    if chunk.codes.item_size:
        row += chunk.codes.offset
        if _is_null(&chunk.codes, row):
            return MISSING
        row = integer_at(chunk.codes.data + row * chunk.codes.item_size, chunk.codes.item_size)
        if not 0 <= row < values.count:
            return DAMAGED
    row += values.offset
    if _is_null(values, row):
        return MISSING
    if layout == VIEWS:
        return _locate_view(chunk, row, span)
    if layout == OFFSETS32 or layout == OFFSETS64:
        size = 4 if layout == OFFSETS32 else 8
        item = values.data + row * size
        return _locate_utf8(
            chunk.buffers[0], integer_at(item, size), integer_at(item + size, size), span
        )

    item = values.data + row * values.stride
    if layout == FIXED_WIDTH:
        size = values.item_size // 4
        while size and integer_at(item + 4 * size - 4, 4) == 0:
            size -= 1
        span[0] = Span(item, min(size, 1 << 30), UCS4, False)
        return NO_FAULT
    if layout == PACKED:
        size = NpyString_load(allocator, <const npy_packed_static_string*>item, &unpacked)
        if size:
            return MISSING if size > 0 else DAMAGED
        size = unpacked.size
        span[0] = Span(<const uint8_t*>unpacked.buf, min(size, 1 << 30), UTF8, False)
        return NO_FAULT
    return MISSING if layout == NULLS else NOT_TEXT


cdef inline const uint8_t* _pointer(const uint8_t* item) noexcept nogil:
    cdef uint8_t* pointer
    memcpy(<void*>&pointer, item, sizeof(pointer))
    return pointer
