"""A column whose names are cleaned as they are read: each character by a table, then trimmed."""

import numpy as np

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from libc.stdint cimport uint8_t, uint16_t
from source cimport Reader, Source
from stage cimport Text, char_t

cdef enum:
    SPACE = 32
    LAST = 0xFFFF  # its entry serves all higher code points too

ctypedef struct Cleaning:
    const Source* source
    const uint16_t* table
    uint8_t* is_skipped
    bint has_skipped


cdef int read(
    const void* column, Reader* reader, Py_ssize_t first, int count, Text* texts
) noexcept nogil:
    cdef Cleaning* cleaning = <Cleaning*>column
    count = cleaning.source.read(cleaning.source.column, reader, first, count, texts)
    if count == 0:
        return 0
    # One pass over all the names, which a Column lays out from last to first.
    cdef char_t* char = <char_t*>texts[count - 1].chars
    cdef const char_t* end = texts[0].chars + texts[0].length
    cdef const uint16_t* table = cleaning.table
    cdef int i = count - 1
    while char < end:
        char[0] = table[min(char[0], <char_t>LAST)]
        if not char[0]:
            while texts[i].chars + texts[i].length <= char:
                i -= 1
            if char >= texts[i].chars:
                cleaning.is_skipped[first + i] = cleaning.has_skipped = True
        char += 1
    for i in range(count):
        trim(&texts[i])
    return count


cdef inline void trim(Text* text) noexcept nogil:
    while text.length and text.chars[text.length - 1] == SPACE:
        text.length -= 1
    while text.length and text.chars[0] == SPACE:
        text[0] = Text(text.chars + 1, text.length - 1)


cdef class CleanedColumn:
    """Stands in for a Column in the driver and the matrix.

    A name with a character whose entry is 0 is skipped: its scores mean nothing.
    """

    cdef Cleaning cleaning
    cdef Source source
    cdef object table
    cdef bytearray is_skipped
    cdef readonly object column
    cdef readonly bint is_scalar

    def __cinit__(self, column, const uint16_t[::1] table):
        if table.shape[0] != LAST + 1 or table[<int>LAST]:
            raise ValueError("expected a table of 65,536 entries, the last of them 0")
        self.column, self.table, self.is_skipped = column, table, bytearray(len(column))
        self.cleaning = Cleaning(NULL, &table[0], self.is_skipped, False)

    def __len__(self):
        return len(self.is_skipped)

    @property
    def has_skipped(self):
        return self.cleaning.has_skipped

    def skipped_rows(self):
        """Those skipped so far."""
        return np.flatnonzero(np.frombuffer(self.is_skipped, bool))

    def capsule(self):
        self.cleaning.source = <Source*>PyCapsule_GetPointer(self.column.capsule(), "Source")
        self.source = Source(read, &self.cleaning, self.cleaning.source.needs_gil)
        return PyCapsule_New(&self.source, "Source", NULL)

    def error(self, fault, row, side):
        return self.column.error(fault, row, side)
