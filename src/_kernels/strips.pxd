"""Sixteen 16-bit numbers at once, whatever the vector width."""

from libc.stdint cimport uint8_t, uint16_t

cdef extern from "lanes.h" nogil:
    ctypedef unsigned int strip
    strip strip_of(uint16_t x)
    strip strip_of_bytes(const uint8_t* x)
    strip strip_of_bits(uint16_t bits)
    strip strip_from(uint16_t first)
    strip strip_equal(strip x, strip y)
    strip strip_max(strip x, strip y)
    strip strip_after(strip before, strip x)
    strip strip_running_max(strip x)
    void strips_transpose(uint16_t* columns, int stride, const strip* rows)


cdef inline strip* strips(const void* numbers) noexcept nogil:
    return <strip*>numbers
