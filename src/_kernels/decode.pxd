"""From strings of fixed-width code units to code points.

Names are copied from their ends backward in fixed steps, so that few branches depend on a length.
The overrun then reads what lies before a name, which is known to exist, and never what lies after.
"""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy
from stage cimport char_t
from words cimport widen8

cdef extern from "Python.h" nogil:
    Py_ssize_t PyUnicode_GET_LENGTH(void* text)
    int PyUnicode_KIND(void* text)
    void* PyUnicode_DATA(void* text)
    bint PyUnicode_IS_COMPACT(void* text)

cdef enum:  # encodings; the first three are also the bytes in a code unit
    LATIN1 = 1
    UCS2 = 2
    UCS4 = 4
    UTF8 = 5

cdef enum:
    STEP = 24  # 96% of place names are no longer

ctypedef struct Span:
    const uint8_t* start
    int32_t size  # in code units
    uint8_t encoding
    uint8_t has_headroom


cdef inline Span span_of_str(void* text) noexcept nogil:
    return Span(
        <const uint8_t*>PyUnicode_DATA(text),
        min(PyUnicode_GET_LENGTH(text), 1 << 30),
        PyUnicode_KIND(text),
        PyUnicode_IS_COMPACT(text),
    )


cdef inline Py_ssize_t decode(Span span, char_t* end, uint8_t* copy) noexcept nogil:
    """Writes a name so that it ends at `end`, and gives its length, or -1 if it is not Unicode.

    Up to STEP code points before it are overwritten. `copy` is as in a Reader.
    """
    cdef const uint8_t* start = span.start
    cdef Py_ssize_t k, size = span.size, unit = span.encoding
    if span.encoding == UCS4:
        return _copy_checked(start, size, end)
    if not span.has_headroom:
        memcpy(copy + 2 * STEP, start, size * unit)
        start = copy + 2 * STEP
    while True:
        size -= STEP
        end -= STEP
        for k in range(0, STEP, 8):
            widen8(end + k, start + (size + k + 8) * unit, unit)
        if size <= 0:
            return span.size


cdef inline Py_ssize_t _copy_checked(
    const uint8_t* start, Py_ssize_t size, char_t* end
) noexcept nogil:
    cdef char_t largest = 0
    cdef Py_ssize_t i
    end -= size
    memcpy(end, start, size * sizeof(char_t))
    for i in range(size):
        largest = max(largest, end[i])
    return size if largest <= 0x10FFFF else -1
