"""A column run through a cleaning function, which is asked about each character only once."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from cpython.unicode cimport PyUnicode_FromKindAndData
from libc.stdint cimport int16_t, int64_t
from libc.string cimport memset
from matches cimport CODE_POINTS
from scratch cimport Block, borrow, give_back
from source cimport NO_FAULT, Reader, Source
from stage cimport BATCH, MAX_LENGTH, SIDE_CHARS, SLACK, Text, batch_load, char_t

cdef enum:
    SPACE = 32
    KNOWN = 1 << 24  # marks a table entry as filled in

ctypedef struct Names:
    char_t* chars
    int64_t* rows  # each name's start << 16 | its length, or -1 where it is missing

cdef Block* pool = NULL


cdef class Cleaner:
    """`function` must map each character by itself, then trim spaces.

    It is called on the whole of any name with a character that it expands, or one of `special`.
    """

    cdef object function
    cdef str special
    cdef char_t* table

    def __cinit__(self, function, str special):
        self.function, self.special = function, special
        self.table = <char_t*>PyMem_Calloc(CODE_POINTS, sizeof(char_t))
        if not self.table:
            raise MemoryError()

    def __dealloc__(self):
        PyMem_Free(self.table)

    cdef Py_ssize_t clean(self, Text name, char_t* room) except -1:
        """Writes up to MAX_LENGTH code points, and says how many."""
        cdef const char_t* table = self.table
        cdef char_t entry, all_known = KNOWN
        cdef Py_ssize_t i = 0, length = 0
        while i < name.length and table[name.chars[i]] == KNOWN | SPACE:
            i += 1
        for i in range(i, name.length):
            entry = table[name.chars[i]]
            all_known &= entry
            room[length] = entry & ~KNOWN
            length += 1
        if not all_known:
            return self.learn(name, room)
        while length and room[length - 1] == SPACE:
            length -= 1
        return length

    cdef Py_ssize_t learn(self, Text name, char_t* room) except -1:
        cdef str text = PyUnicode_FromKindAndData(4, name.chars, name.length), mapped
        cdef Py_UCS4 character
        cdef Py_ssize_t i
        for character in text:
            if not self.table[<char_t>character] and character not in self.special:
                mapped = self.function(f"a{character}a")
                if len(mapped) == 3:
                    self.table[<char_t>character] = KNOWN | ord(mapped[1])
        mapped = self.function(text)
        if len(mapped) > MAX_LENGTH:
            raise ValueError("a name is too long once it has been cleaned")
        for i, character in enumerate(mapped):
            room[i] = character
        return len(mapped)


cdef int read(
    const void* column, Reader* reader, Py_ssize_t first, int count, Text* texts
) noexcept nogil:
    cdef const Names* names = <const Names*>column
    cdef Py_ssize_t load = 0
    cdef int64_t row
    cdef int i
    reader.fault, reader.missing_count = NO_FAULT, 0
    for i in range(count):
        row = names.rows[first + i]
        if row < 0:
            reader.missing[reader.missing_count] = i
            reader.missing_count += 1
            row = 0
        texts[i] = Text(names.chars + (row >> 16), <int16_t>row)
        load += batch_load(texts[i].length)
        if load > SIDE_CHARS:
            return i
    return count


cdef class CleanedColumn:
    """Stands in for a Column in the driver and the matrix."""

    cdef Names names
    cdef Source source
    cdef Py_ssize_t length
    cdef readonly bint is_scalar

    def __cinit__(self, column, Cleaner cleaner):
        cdef Block* borrowed = NULL
        self.length = len(column)
        self.source = Source(read, &self.names, False)
        self.names.rows = <int64_t*>PyMem_Calloc(self.length + 1, sizeof(int64_t))
        if not self.names.rows:
            raise MemoryError()
        try:
            self.fill(
                column, cleaner, <Reader*>borrow(&pool, &borrowed, NULL, sizeof(Reader)).memory
            )
        finally:
            give_back(&pool, &borrowed)

    def __dealloc__(self):
        PyMem_Free(self.names.chars)
        PyMem_Free(self.names.rows)

    cdef int fill(self, column, Cleaner cleaner, Reader* reader) except -1:
        cdef Py_ssize_t length, first = 0, used = 0, capacity = 0
        cdef const Source* source
        cdef Text[BATCH] texts
        cdef void* larger
        cdef int i, count
        while first < self.length:
            PyErr_CheckSignals()
            source = <Source*>PyCapsule_GetPointer(column.capsule(), "Source")
            count = min(BATCH, self.length - first)
            count = source.read(source.column, reader, first, count, texts)
            if count == 0:
                raise column.error(reader.fault, reader.fault_row, "the names")
            for i in range(count):
                if used + MAX_LENGTH + SLACK > capacity:
                    capacity = 2 * used + 16 * (self.length - first) + MAX_LENGTH + SLACK
                    larger = PyMem_Realloc(self.names.chars, capacity * sizeof(char_t))
                    if not larger:
                        raise MemoryError()
                    self.names.chars = <char_t*>larger
                length = cleaner.clean(texts[i], self.names.chars + used)
                self.names.rows[first + i] = used << 16 | length
                used += length
            for i in range(reader.missing_count):
                self.names.rows[first + reader.missing[i]] = -1
            memset(self.names.chars + used, 0, SLACK * sizeof(char_t))
            first += count
        return 0

    def __len__(self):
        return self.length

    def capsule(self):
        return PyCapsule_New(&self.source, "Source", NULL)

    def error(self, _fault, row, side):
        return TypeError(f"row {row} of {side} is missing")
