"""Folding for Python callers: one name, or many."""

import numpy as np

from cpython.bytearray cimport PyByteArray_Resize
from cpython.mem cimport PyMem_Free
from cpython.pycapsule cimport PyCapsule_New
from cpython.unicode cimport PyUnicode_AsUCS4Copy
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint64_t

from fold cimport PIECE_LETTERS, FoldTable, Piece, fold
from stage cimport Text, char_t


cdef class Folder:
    """Holds the arrays of a table, which the caller has checked."""

    cdef FoldTable table
    cdef object keep

    def __init__(
        self, const uint16_t[::1] index, const uint8_t[:, ::1] pieces, const uint64_t[::1] rules
    ):
        self.keep = index, pieces, rules
        self.table = FoldTable(
            &index[0], index.shape[0], <const Piece*>&pieces[0, 0], &rules[0], rules.shape[0]
        )

    def capsule(self):
        return PyCapsule_New(&self.table, "FoldTable", NULL)

    def fold(self, name):
        return self.fold_all([name])[0].tobytes().decode("ascii")

    def fold_all(self, names):
        """The folded names end to end, and the offset of each and of the end. None is empty."""
        names = tuple(names)
        offsets = np.zeros(len(names) + 1, np.int64)
        cdef int64_t[::1] ends = offsets[1:]
        cdef bytearray data = bytearray()
        cdef Py_ssize_t row, length, end = 0
        cdef char_t* chars
        for row, name in enumerate(names):
            if name is not None:
                length = len(<str?>name)
                if end + PIECE_LETTERS * length >= len(data):
                    PyByteArray_Resize(data, 2 * end + PIECE_LETTERS * length + 1)
                chars = <char_t*>PyUnicode_AsUCS4Copy(name)
                end += fold(&self.table, Text(chars, length), <uint8_t*><char*>data + end).length
                PyMem_Free(chars)
            ends[row] = end
        del data[end:]
        return np.frombuffer(data, np.uint8), offsets
