"""Views of lists, NumPy arrays and Arrow arrays that kernels read in place."""

import sys

cimport numpy as cnp
from arrow cimport ArrowArray, ArrowArrayStream, ArrowSchema, describe_array
from chunks cimport (
    FIXED_WIDTH, OBJECTS, OFFSETS64, PACKED, Buffer, Chunk, PyArray_StringDTypeObject, Slots,
)
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_FromKindAndData
from libc.stdint cimport int64_t, uint8_t
from source cimport NOT_TEXT, TOO_LONG, Reader, Source
from stage cimport BATCH, MAX_LENGTH, Text
from utf8 cimport Picks, list_picks
from view cimport View, read, stored_row

cnp.import_array()

MAX_NAME_LENGTH = MAX_LENGTH

cdef dict modules = sys.modules
cdef tuple pandas_markers = None
cdef Picks picks
list_picks(&picks)


class NameTooLongError(ValueError):
    """A name has more code points than the kernels take."""


cdef class ImportedArray:
    cdef ArrowArray array

    def __dealloc__(self):
        if self.array.release:
            self.array.release(&self.array)


cdef class Column:
    """A column of names. Make one with `topomatch.columns.as_column`."""

    cdef View view
    cdef Source source
    cdef Py_ssize_t length
    cdef object values  # whatever holds the strings
    cdef Column whole  # the column that this one takes rows from, which owns the chunks
    cdef readonly bint is_scalar

    def __cinit__(self):
        self.view.step, self.view.picks = 1, &picks
        self.source = Source(read, &self.view, False)

    def __dealloc__(self):
        cdef Py_ssize_t i
        if not self.view.taken:
            for i in range(self.view.chunk_count):
                PyMem_Free(self.view.chunks[i].buffers)
            PyMem_Free(self.view.chunks)

    def __len__(self):
        return self.length

    cdef Chunk* allocate(self, Py_ssize_t count) except NULL:
        self.view.chunks = <Chunk*>PyMem_Calloc(max(count, 1), sizeof(Chunk))
        if not self.view.chunks:
            raise MemoryError()
        self.view.chunk_count = count
        return self.view.chunks

    def take(self, rows):
        """The given rows, with no copy of their text."""
        cdef cnp.ndarray taken = cnp.PyArray_FROMANY(
            rows, cnp.NPY_INT64, 1, 1, cnp.NPY_ARRAY_CARRAY_RO
        )
        if taken.size and not 0 <= taken.min() <= taken.max() < self.length:
            raise IndexError(f"rows must lie in a column of {self.length}")
        if self.view.taken:
            return self.whole.take(self.values[taken])
        cdef Column part = Column()
        part.view, part.source.needs_gil = self.view, self.source.needs_gil
        part.view.taken = <const int64_t*>cnp.PyArray_DATA(taken)
        part.length, part.values, part.whole = taken.size, taken, self
        return part

    def to_list(self, str side="the names"):
        """The names as strings, with None where one is missing. `side` is for messages."""
        cdef bytearray memory = bytearray(sizeof(Reader))
        cdef Reader* reader = <Reader*><char*>memory
        cdef Text[BATCH] texts
        cdef Py_ssize_t first
        cdef int i, count
        cdef list names = []
        while len(names) < self.length:
            first = len(names)
            self.capsule()
            count = read(&self.view, reader, first, min(BATCH, self.length - first), texts)
            if count == 0:
                raise self.error(reader.fault, reader.fault_row, side)
            for i in range(count):
                names.append(PyUnicode_FromKindAndData(4, texts[i].chars, texts[i].length))
            for i in range(reader.missing_count):
                names[first + reader.missing[i]] = None
        return names

    def capsule(self):
        """The Source. If it needs the GIL, it is good only until Python code next runs."""
        cdef Column whole = self if self.whole is None else self.whole
        if isinstance(whole.values, (list, tuple)) and self.source.needs_gil:
            if len(whole.values) != whole.length:
                raise RuntimeError("a list of names changed size while it was being read")
            self.view.chunks.values.data = <const uint8_t*>PySequence_Fast_ITEMS(whole.values)
        return PyCapsule_New(&self.source, "Source", NULL)

    def error(self, int fault, Py_ssize_t row, str side):
        """The exception for a Reader's fault."""
        row = stored_row(&self.view, row)
        where = side if self.is_scalar else f"row {row} of {side}"
        if fault == TOO_LONG:
            return NameTooLongError(
                f"{where} is longer than the limit of {MAX_NAME_LENGTH:,} code points"
            )
        if fault == NOT_TEXT:
            values = self.values if self.whole is None else self.whole.values
            kind = f": {values[row]!r:.60}" if self.source.needs_gil else ""
            return TypeError(f"{where} is not text{kind}")
        return ValueError(f"{where} is damaged: it is out of bounds or not valid Unicode")


cdef tuple find_pandas_markers():
    """NA and NaT, which no list can hold before someone has imported pandas."""
    global pandas_markers
    pandas = modules.get("pandas")
    if pandas is None or not (hasattr(pandas, "NA") and hasattr(pandas, "NaT")):
        return None, None
    pandas_markers = pandas.NA, pandas.NaT
    return pandas_markers


cdef Column of_slots(values, int layout, Slots slots):
    cdef Column column = Column.__new__(Column)
    cdef Chunk* chunk = column.allocate(1)
    column.values, column.length = values, slots.count
    chunk.rows, chunk.layout, chunk.values = slots.count, layout, slots
    if layout == OBJECTS:
        column.source.needs_gil = True
        markers = pandas_markers or find_pandas_markers()
        chunk.missing_markers = [<PyObject*>markers[0], <PyObject*>markers[1]]
    return column


def from_sequence(values):
    """`values` is exactly a list or a tuple."""
    return of_slots(values, OBJECTS, Slots(NULL, NULL, 0, len(values), sizeof(void*), 0))


def from_scalar(value):
    cdef Column column = from_sequence((value,))
    column.view.step = 0
    column.is_scalar = True
    return column


def from_numpy(cnp.ndarray array):
    """`array` has one dimension, and is of objects, native-order U or StringDType."""
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(array)
    cdef char kind = array.descr.kind
    cdef int layout = OBJECTS if kind == b"O" else FIXED_WIDTH if kind == b"U" else PACKED
    cdef Column column = of_slots(
        array,
        layout,
        Slots(<uint8_t*>array.data, NULL, 0, array.shape[0], array.strides[0], size),
    )
    if layout == PACKED:
        column.view.string_dtype = <PyArray_StringDTypeObject*>cnp.PyArray_DESCR(array)
    return column


def from_utf8(const uint8_t[::1] data, const int64_t[::1] offsets):
    """Row i is data[offsets[i]:offsets[i + 1]]; offsets are checked as they are read."""
    if offsets.shape[0] == 0:
        raise ValueError("there must be one more offset than there are rows")
    cdef Slots slots = Slots(<const uint8_t*>&offsets[0], NULL, 0, offsets.shape[0] - 1, 8, 8)
    cdef Column column = of_slots((data, offsets), OFFSETS64, slots)
    cdef Chunk* chunk = column.view.chunks
    chunk.buffers = <Buffer*>PyMem_Calloc(1, sizeof(Buffer))
    if not chunk.buffers:
        raise MemoryError()
    chunk.buffers[0] = Buffer(&data[0], data.shape[0])
    return column


cdef Column of_arrays(const ArrowSchema* schema, list arrays):
    cdef Column column = Column()
    cdef ImportedArray imported
    column.values = [imported for imported in arrays if imported.array.length]
    cdef Chunk* chunk = column.allocate(len(column.values))
    for imported in column.values:
        chunk.first_row = column.length
        describe_array(chunk, schema, &imported.array)
        column.length += chunk.rows
        chunk += 1
    return column


def from_arrow_array(schema, array):
    """Takes the two capsules of `__arrow_c_array__`."""
    cdef ArrowArray* exported = <ArrowArray*>PyCapsule_GetPointer(array, "arrow_array")
    cdef ImportedArray imported = ImportedArray()
    imported.array = exported[0]
    exported.release = NULL
    return of_arrays(<ArrowSchema*>PyCapsule_GetPointer(schema, "arrow_schema"), [imported])


def from_arrow_stream(capsule):
    """Takes the capsule of `__arrow_c_stream__`."""
    cdef ArrowArrayStream* stream = <ArrowArrayStream*>PyCapsule_GetPointer(
        capsule, "arrow_array_stream"
    )
    cdef ArrowSchema schema
    cdef ImportedArray imported
    cdef list arrays = []
    check_stream(stream, stream.get_schema(stream, &schema))
    try:
        while True:
            imported = ImportedArray()
            check_stream(stream, stream.get_next(stream, &imported.array))
            if not imported.array.release:
                return of_arrays(&schema, arrays)
            arrays.append(imported)
    finally:
        schema.release(&schema)


cdef int check_stream(ArrowArrayStream* stream, int status) except -1:
    cdef const char* reason
    if status:
        reason = stream.get_last_error(stream)
        raise OSError(status, reason.decode(errors="replace") if reason else "Arrow stream failed")
    return 0
