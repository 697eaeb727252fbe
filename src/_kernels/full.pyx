"""The stage behind features="full"."""

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t

from evidence cimport EVIDENCE_FEATURES, put_evidence, put_identical
from fold cimport FoldTable
from positions cimport lowest_bit, span
from reading cimport Reading, Spelling, Tables, read_pair
from stage cimport BATCH, SLACK, Batch, Stage, Text, char_t
from names cimport MAX_LETTERS, Sense, Vocabulary, WordSlot, word_hash

cdef enum:
    VIEWS = 3  # forms of the folded names that go to string metrics

ctypedef struct Plan:
    Tables tables
    Stage metrics[VIEWS]
    size_t scratch_offsets[VIEWS]

ctypedef struct View:
    Batch batch
    Py_ssize_t used
    char_t chars[2 * BATCH * MAX_LETTERS + SLACK]

ctypedef struct Scratch:
    Reading pair
    View views[VIEWS]


cdef inline Text add_letters(View* view, const uint8_t* letters, uint64_t chosen) noexcept nogil:
    cdef char_t* chars = view.chars + view.used
    cdef Py_ssize_t length = 0
    while chosen:
        chars[length] = letters[lowest_bit(chosen)]
        length += 1
        chosen &= chosen - 1
    view.used += length
    return Text(chars, length)


cdef inline Text add_view(View* view, int which, const Spelling* side) noexcept nogil:
    if which == 0:
        return add_letters(view, side.name.letters, span(0, side.name.length))
    if which == 1:
        return add_letters(view, side.name.letters, side.rest.core)
    return add_letters(view, side.bytes, span(0, side.folded.length))


cdef void run(
    const void* opaque, void* memory, const Batch* batch, double* columns
) noexcept nogil:
    cdef const Plan* plan = <const Plan*>opaque
    cdef Scratch* scratch = <Scratch*>memory
    cdef Reading* pair = &scratch.pair
    cdef View* view
    cdef int row, which
    for which in range(VIEWS):
        scratch.views[which].used = 0
        scratch.views[which].batch.count = batch.count
    for row in range(batch.count):
        if read_pair(&plan.tables, batch.a[row], batch.b[row], pair):
            put_evidence(&plan.tables, pair, columns + row)
            for which in range(VIEWS):
                view = scratch.views + which
                view.batch.a[row] = add_view(view, which, pair.a)
                view.batch.b[row] = add_view(view, which, pair.b)
        else:
            put_identical(columns + row)
            for which in range(VIEWS):
                view = scratch.views + which
                view.batch.a[row] = view.batch.b[row] = Text(&view.chars[0], 0)
    columns += EVIDENCE_FEATURES * BATCH
    for which in range(VIEWS):
        plan.metrics[which].run(
            plan.metrics[which].plan,
            <char*>memory + plan.scratch_offsets[which],
            &scratch.views[which].batch,
            columns,
        )
        columns += plan.metrics[which].width * BATCH


cdef class FullStage:
    """Holds the tables, which the caller has checked, and a metric stage for each view."""

    cdef Plan plan
    cdef Stage stage
    cdef object keep

    def __init__(
        self,
        folder,
        metric_stages,
        const uint32_t[:, ::1] word_slots,
        const uint64_t[:, ::1] senses,
        const uint16_t[:, ::1] affixes,
        const uint16_t[:, ::1] affix_roots,
        const int16_t[:, ::1] style_weights,
        const int16_t[:, ::1] vectors,
        const int16_t[::1] style_pairs,
    ):
        self.keep = folder, metric_stages, word_slots, senses, affixes, affix_roots
        self.keep += style_weights, vectors, style_pairs
        self.plan.tables = Tables(
            (<FoldTable*>PyCapsule_GetPointer(folder.capsule(), "FoldTable"))[0],
            Vocabulary(
                <const WordSlot*>&word_slots[0, 0],
                <const Sense*>&senses[0, 0],
                &affixes[0, 0],
                &affix_roots[0, 0],
                &style_weights[0, 0],
            ),
            &vectors[0, 0],
            &style_pairs[0],
        )
        self.stage = Stage(run, &self.plan, sizeof(Scratch), EVIDENCE_FEATURES)
        cdef int which
        for which in range(VIEWS):
            capsule = metric_stages[which].capsule()
            self.plan.metrics[which] = (<Stage*>PyCapsule_GetPointer(capsule, "Stage"))[0]
            self.plan.scratch_offsets[which] = (self.stage.scratch_bytes + 63) // 64 * 64
            self.stage.scratch_bytes = self.plan.scratch_offsets[which]
            self.stage.scratch_bytes += self.plan.metrics[which].scratch_bytes
            self.stage.width += self.plan.metrics[which].width

    def capsule(self):
        return PyCapsule_New(&self.stage, "Stage", NULL)

    def tables_capsule(self):
        return PyCapsule_New(&self.plan.tables, "Tables", NULL)


def hash_word(str word):
    """The hash by which the word table finds a folded word."""
    cdef bytes letters = word.encode("ascii") + bytes(8)
    return word_hash(letters, len(word))
