"""Decodes a batch of UTF-8 names as one stream, which leaves few branches to mispredict."""

from decode cimport Span
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy, memset
from source cimport STREAM_BYTES, Reader
from stage cimport BATCH, Text, char_t
from words cimport (
    VECTOR_BYTES, byte_lanes, bytes_equal, bytes_less, bytes_of, pick8, popcount, top_bits,
)

ctypedef struct Picks:
    uint8_t of[256][16]  # for each mask of eight places, what `pick8` needs to keep those


cdef inline void list_picks(Picks* picks) noexcept nogil:
    cdef int mask, place, kept
    for mask in range(256):
        kept = 0
        for place in range(8):
            picks.of[mask][2 * kept], picks.of[mask][2 * kept + 1] = place, place + 8
            kept += mask >> place & 1


cdef inline int decode_utf8(
    Reader* reader, const Picks* picks, const Span* spans, int count, Text* texts
) noexcept nogil:
    """Says how many names fitted in the stream. A malformed one gets the length -1."""
    cdef uint32_t[BATCH] starts
    cdef uint64_t[(STREAM_BYTES >> 6) + 1] ends  # a bit for each byte that ends a character
    cdef uint32_t[(STREAM_BYTES >> 6) + 1] decoded  # the characters before each 64 bytes
    cdef uint8_t* stream = &reader.stream[64]
    cdef size_t at = STREAM_BYTES, first, last
    cdef Py_ssize_t left
    cdef const uint8_t* source
    cdef bint has_unusual
    cdef int i

    # The stream is filled from its end, with a NUL after each name.
    for i in range(count):
        source, left = spans[i].start, spans[i].size
        if <size_t>left + 1 + 64 > at:
            count = i
            break
        stream[at - 1] = 0
        starts[i] = at = at - 1 - left
        if not spans[i].has_headroom:
            memcpy(stream + at, source, left)
            continue
        while True:
            left -= 32
            memcpy(stream + at + left, source + left, 32)
            if left <= 0:
                break
    memset(stream + at - 128, 0, 128)

    has_unusual = _decode_stream(reader, picks, stream, at >> 6, ends, decoded)
    last = _chars_before(ends, decoded, STREAM_BYTES - 1)
    for i in range(count):
        first = _chars_before(ends, decoded, starts[i])
        texts[i] = Text(&reader.chars[first], last - first)
        last = first - 1
    for i in range(count if has_unusual else 0):
        if memchr(&reader.unusual[starts[i]], 0xFF, spans[i].size + 1):
            texts[i].length = _decode_slowly(spans[i], <char_t*>texts[i].chars)
    return count


cdef inline size_t _chars_before(
    const uint64_t* ends, const uint32_t* decoded, size_t at
) noexcept nogil:
    return decoded[at >> 6] + popcount(ends[at >> 6] & ((<uint64_t>1 << (at & 63)) - 1))


cdef inline byte_lanes _trails(byte_lanes byte) noexcept nogil:
    return bytes_less(byte, bytes_of(0xC0))


cdef inline bint _decode_stream(
    Reader* reader, const Picks* picks, const uint8_t* stream, size_t first_block, uint64_t* ends,
    uint32_t* decoded,
) noexcept nogil:
    """Right for characters of up to three bytes; marks all else in `unusual`, and says if any."""
    cdef byte_lanes byte, before, earlier, trails, ends_three, high, unusual, seen = bytes_of(0)
    cdef uint64_t mask
    cdef size_t block, k, at, written = 0
    # Each lane supposes that its byte ends a character, and those where it does are then kept.
    for block in range(first_block, <size_t>STREAM_BYTES >> 6):
        mask = 0
        for k in range(<size_t>64 // VECTOR_BYTES):
            at = 64 * block + k * VECTOR_BYTES
            byte = (<const byte_lanes*>(stream + at))[0]
            before = (<const byte_lanes*>(stream + at - 1))[0]
            earlier = (<const byte_lanes*>(stream + at - 2))[0]
            trails = _trails(byte)
            ends_three = bytes_equal(earlier & 0xE0, bytes_of(0xE0))
            high = ((before >> 2) & 0x0F & trails) | ((earlier << 4) & ends_three)
            unusual = trails ^ (bytes_equal(before & 0xC0, bytes_of(0xC0)) | ends_three)
            unusual |= bytes_equal(byte & 0xF0, bytes_of(0xF0))
            unusual |= bytes_equal(byte & 0xFE, bytes_of(0xC0))
            unusual |= ends_three & bytes_equal(high & 0xF8, bytes_of(0))
            seen |= unusual
            (<byte_lanes*>&reader.unusual[at])[0] = unusual
            (<byte_lanes*>&reader.high[at])[0] = high
            (<byte_lanes*>&reader.low[at])[0] = (byte & 0x7F) | ((before << 6) & trails)
            mask |= top_bits(_trails((<const byte_lanes*>(stream + at + 1))[0])) << (at & 63)
        ends[block] = ~mask
    for block in range(first_block, <size_t>STREAM_BYTES >> 6):
        mask, decoded[block] = ends[block], written
        for k in range(0, 64, 8):
            at = 64 * block + k
            pick8(&reader.chars[written], &reader.low[at], &reader.high[at], picks.of[mask & 255])
            written += popcount(mask & 255)
            mask >>= 8
    return top_bits(seen) != 0


cdef inline Py_ssize_t _decode_slowly(Span span, char_t* chars) noexcept nogil:
    """Gives the length, or -1. It writes no more characters than the stream counted."""
    cdef const uint8_t* byte = span.start
    cdef const uint8_t* end = byte + span.size
    cdef Py_ssize_t length = 0
    cdef char_t point
    cdef int trailing, _k
    while byte < end:
        trailing = (byte[0] >= 0xC0) + (byte[0] >= 0xE0) + (byte[0] >= 0xF0)
        point = byte[0] ^ ((0xFF80 >> trailing) & 0xFF if trailing else 0)
        byte += 1
        if trailing > end - byte:
            return -1
        for _k in range(trailing):
            if byte[0] & 0xC0 != 0x80:
                return -1
            point = point << 6 | (byte[0] & 0x3F)
            byte += 1
        if point > 0x10FFFF or trailing != (point >= 0x80) + (point >= 0x800) + (point >= 0x10000):
            return -1
        chars[length] = point
        length += 1
    return length
