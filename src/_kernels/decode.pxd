"""From stored strings to code points.

Names are copied from their ends backward in fixed steps, so that few branches depend on a length.
The overrun then reads what lies before a name, which is known to exist, and never what lies after.
"""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy
from stage cimport char_t
from words cimport (
    LANES, lanes, lanes_any, lanes_equal, lanes_from_bytes, lanes_less, lanes_of, widen8,
)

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
    cdef Py_ssize_t size = span.size
    if span.encoding == UCS4:
        return _copy_checked(start, size, end)
    if not span.has_headroom:
        memcpy(copy + 2 * STEP, start, size * (2 if span.encoding == UCS2 else 1))
        start = copy + 2 * STEP
    if span.encoding == UCS2:
        _widen(start, size, end, 2)
    elif span.encoding == LATIN1 or _is_ascii(start, size):
        _widen(start, size, end, 1)
    else:
        return _decode_utf8(start, size, end)
    return size


cdef inline void _widen(
    const uint8_t* start, Py_ssize_t size, char_t* end, int unit
) noexcept nogil:
    cdef int k
    while True:
        size -= STEP
        end -= STEP
        for k in range(0, STEP, 8):
            widen8(end + k, start + (size + k) * unit, unit)
        if size <= 0:
            return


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


cdef inline const uint8_t* _keep_last(Py_ssize_t count, int width) noexcept nogil:
    """`width` bytes, up to 40, that are a mask for the last `count`."""
    cdef const char* masks = (
        b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
        b"\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377"
        b"\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377\377"
    )
    return <const uint8_t*>masks + 40 - width + min(count, width)


cdef inline bint _is_ascii(const uint8_t* start, Py_ssize_t size) noexcept nogil:
    cdef uint64_t eight, mask, seen = 0
    cdef int k
    while True:
        for k in range(0, STEP, 8):
            memcpy(&eight, start + size - STEP + k, 8)
            memcpy(&mask, _keep_last(size, STEP) + k, 8)
            seen |= eight & mask
        size -= STEP
        if size <= 0:
            return seen & 0x8080808080808080ULL == 0


cdef inline Py_ssize_t _decode_utf8(
    const uint8_t* start, Py_ssize_t size, char_t* end
) noexcept nogil:
    # Each lane supposes that its byte ends a character, and the lanes where it does are kept.
    cdef char_t* free = end
    cdef Py_ssize_t left = size
    cdef const uint8_t* chunk
    cdef const uint8_t* mask
    cdef lanes byte, before, earlier, inside, trails, ends_two, ends_three, point, is_end
    cdef lanes unusual = lanes_of(0)
    cdef int k
    if start[size - 1] >= 0xC0 or (size > 1 and start[size - 2] >= 0xE0):
        return -1
    while left > 0:
        chunk, mask = start + left - LANES, _keep_last(left, LANES + 2)
        inside = lanes_from_bytes(mask + 2)
        byte = lanes_from_bytes(chunk) & inside
        before = lanes_from_bytes(chunk - 1) & lanes_from_bytes(mask + 1)
        earlier = lanes_from_bytes(chunk - 2) & lanes_from_bytes(mask)
        trails = lanes_equal(byte & 0xC0, lanes_of(0x80))
        ends_two = lanes_equal(before & 0xE0, lanes_of(0xC0))
        ends_three = lanes_less(lanes_of(0xDF), earlier)
        point = (byte & 0x3F) | (before & 0x3F) << 6 | (earlier << 12 & ends_three)
        unusual |= trails ^ (lanes_less(lanes_of(0xBF), before) | ends_three)
        unusual |= lanes_less(lanes_of(0xEF), byte) | lanes_equal(byte & 0xFE, lanes_of(0xC0))
        unusual |= ends_three & lanes_equal(point & 0xF800, lanes_of(0))
        point = (point & trails) | (byte & ~trails)
        is_end = (lanes_less(byte, lanes_of(0x80)) | ends_two | ends_three) & inside & 1
        for k in range(LANES - 1, -1, -1):
            (free - 1)[0] = (<uint16_t*>&point)[k]
            free -= (<uint16_t*>&is_end)[k]
        left -= LANES
    if lanes_any(unusual):
        return _decode_slowly(start, size, end)
    return end - free


cdef inline Py_ssize_t _decode_slowly(
    const uint8_t* start, Py_ssize_t size, char_t* end
) noexcept nogil:
    """Takes four-byte characters too, and finds what is malformed."""
    cdef char_t* free = end
    cdef char_t point, lead
    cdef int trailing
    while size:
        point = trailing = 0
        while size > 1 and trailing < 3 and start[size - 1] & 0xC0 == 0x80:
            size -= 1
            point |= (start[size] & 0x3F) << 6 * trailing
            trailing += 1
        size -= 1
        lead = start[size] ^ ((0xFF80 >> trailing) & 0xFF if trailing else 0)
        if lead >= (0x40 >> trailing if trailing else 0x80):
            return -1
        point |= lead << 6 * trailing
        if point > 0x10FFFF or trailing != (point >= 0x80) + (point >= 0x800) + (point >= 0x10000):
            return -1
        free -= 1
        free[0] = point
    return end - free
