"""The contract between the driver and whatever computes on a batch of pairs.

Modules never import one another. Each hands the driver a struct of function pointers in a
capsule named after the struct, and the Python object that made the capsule keeps `plan` alive.
"""

from libc.stdint cimport uint32_t

ctypedef uint32_t char_t

cdef enum:
    BATCH = 512  # the most pairs in a batch, and the stride of its feature columns
    MAX_LENGTH = 1024  # code points in a name
    NAME_TOKENS = MAX_LENGTH >> 1  # the most tokens in a name
    SIDE_CHARS = 10240  # the most code points in each side of a batch that the driver reads
    BATCH_CHARS = 2 * SIDE_CHARS
    SLACK = 64  # code points after a text that may be read, though they mean nothing

ctypedef struct Text:
    const char_t* chars
    Py_ssize_t length


cdef inline Py_ssize_t batch_load(Py_ssize_t length) noexcept nogil:
    """How much of SIDE_CHARS a name takes.

    Long names count extra, which bounds the time and the token pairs of one batch.
    """
    return length if length <= 48 else 6 * length


ctypedef struct Batch:
    # A missing name arrives empty; the driver writes NaN for its row afterwards.
    int count
    Text a[BATCH]
    Text b[BATCH]

ctypedef struct Stage:
    # Pairs to features: writes feature f of pair i to columns[f * BATCH + i].
    # `scratch` belongs to one thread. It is 64-byte aligned, zeroed when first used, and kept
    # between batches and calls of `run`, whatever their plan. `plan` is shared and read-only.
    void (*run)(const void* plan, void* scratch, const Batch* batch, double* columns) noexcept nogil
    const void* plan
    size_t scratch_bytes
    int width

ctypedef struct Predictor:
    # Features to scores: reads feature f of row i from columns[f * BATCH + i], for i < count.
    # The rest of each column may be read. Scratch and plan are as for a Stage.
    void (*run)(
        const void* plan, void* scratch, const float* columns, int count, double* scores
    ) noexcept nogil
    const void* plan
    size_t scratch_bytes
    int width
