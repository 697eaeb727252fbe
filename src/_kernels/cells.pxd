"""Writes float64 scores into an array of any number type."""

cimport numpy as cnp
from libc.math cimport copysign
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t

ctypedef struct Matrix:
    char* data
    Py_ssize_t row_stride
    Py_ssize_t column_stride
    int item_size
    bint is_float

ctypedef fused cell:
    float
    double
    int8_t
    int16_t
    int32_t
    int64_t


cdef inline Matrix matrix_of(cnp.ndarray array):
    cdef cnp.npy_intp* strides = cnp.PyArray_STRIDES(array)
    return Matrix(
        cnp.PyArray_BYTES(array), strides[0], strides[cnp.PyArray_NDIM(array) - 1],
        cnp.PyArray_ITEMSIZE(array), cnp.PyArray_ISFLOAT(array),
    )


cdef inline cell _converted(cell* _like, double score) noexcept nogil:
    if cell is float or cell is double:
        return <cell>score
    else:
        # Halves go away from zero. Adding 0.5 itself would also carry the number just below it.
        return <cell><int32_t>(score + copysign(0.49999999999999994, score))


cdef inline void store_as(
    cell* cells, Py_ssize_t step, const double* scores, int count
) noexcept nogil:
    cdef int i
    if step == 1:  # a loop of its own, which the compiler vectorises
        for i in range(count):
            cells[i] = _converted(cells, scores[i])
    else:
        for i in range(count):
            cells[i * step] = _converted(cells, scores[i])


cdef inline void store(
    const Matrix* out, char* first, Py_ssize_t stride, const double* scores, int count
) noexcept nogil:
    """Fills cells `stride` bytes apart. For integers a score must fit 32 bits, and may wrap."""
    if out.is_float and out.item_size == 4:
        store_as(<float*>first, stride >> 2, scores, count)
    elif out.is_float:
        store_as(<double*>first, stride >> 3, scores, count)
    elif out.item_size == 1:
        store_as(<int8_t*>first, stride, scores, count)
    elif out.item_size == 2:
        store_as(<int16_t*>first, stride >> 1, scores, count)
    elif out.item_size == 4:
        store_as(<int32_t*>first, stride >> 2, scores, count)
    else:
        store_as(<int64_t*>first, stride >> 3, scores, count)
