"""How a kernel reads a column: any run of rows, as code points, from any thread."""

from libc.stdint cimport uint8_t, uint16_t
from stage cimport BATCH, MAX_LENGTH, SLACK, Text, char_t

cdef enum:
    MAX_BYTES = 4 * MAX_LENGTH
    STREAM_BYTES = 16384  # of UTF-8 in one batch
    HEADROOM = 40  # bytes before a name that decoding may read; a str's header is at least this

cdef enum:  # what a reader can find wrong with a row
    NO_FAULT
    TOO_LONG
    NOT_TEXT
    DAMAGED

ctypedef struct Reader:
    # One thread's room for one column. Texts stay valid until its next read.
    int fault
    Py_ssize_t fault_row
    int missing_count
    uint16_t missing[BATCH]  # the places in the batch of missing names, which read as empty
    # The names, from last to first. It holds more than SIDE_CHARS and one name beyond.
    char_t chars[STREAM_BYTES + SLACK]
    uint8_t copy[2 * HEADROOM + MAX_BYTES]
    uint8_t stream[64 + STREAM_BYTES + 64]
    uint8_t low[STREAM_BYTES]
    uint8_t high[STREAM_BYTES]
    uint8_t unusual[STREAM_BYTES]

ctypedef struct Source:
    # Reads up to `count` rows, at most BATCH, and says how many. It stops early where the names
    # fill a side of a batch, and gives 0 with `fault` set if one of them is bad.
    int (*read)(
        const void* column, Reader* reader, Py_ssize_t first, int count, Text* texts
    ) noexcept nogil
    const void* column
    bint needs_gil  # the rows are Python objects: the calling thread must keep the GIL meanwhile
