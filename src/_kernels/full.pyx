"""The stage behind features="full"."""

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from full_alignment cimport Alignment
from full_evidence cimport EVIDENCE_FEATURES, TILE, put_evidence, put_identical
from fold cimport FoldTable
from full_kanji cimport KanjiReading, KanjiTable, plain_romaji
from full_words cimport MAX_LETTERS, Sense, Vocabulary, WordSlot, word_hash
from full_reading cimport Reading, Tables, read_pair
from stage cimport BATCH, SLACK, Batch, Stage, Text, char_t

ctypedef fused letter:
    uint8_t
    uint16_t

ctypedef struct Plan:
    Tables tables
    Stage metrics  # its scratch follows ours

ctypedef struct Scratch:
    Reading pair
    # Columns BATCH apart compete for one cache set, so they are written a whole line at a time.
    double tile[EVIDENCE_FEATURES][TILE]
    Batch whole
    Batch rest
    char_t chars[4 * BATCH * MAX_LETTERS + SLACK]

cdef size_t OWN_SCRATCH = (sizeof(Scratch) + 63) & ~63


cdef inline Text widened(const letter* letters, int length, char_t** free) noexcept nogil:
    """Copies letters, as code points, to the free part of the scratch."""
    cdef char_t* chars = free[0]
    cdef letter[16] part
    cdef int at, i
    for at in range(0, length | 15, 16):
        memcpy(part, letters + at, sizeof(part))
        for i in range(16):
            (chars + at)[i] = part[i]
    free[0] += length
    return Text(chars, length)


cdef void run(
    const void* opaque, void* memory, const Batch* batch, double* columns
) noexcept nogil:
    cdef const Plan* plan = <const Plan*>opaque
    cdef Scratch* scratch = <Scratch*>memory
    cdef Reading* pair = &scratch.pair
    cdef const Alignment* found = &pair.alignment
    cdef Batch* whole = &scratch.whole
    cdef Batch* rest = &scratch.rest
    cdef char_t* free = scratch.chars
    cdef int row, feature
    whole.count = rest.count = batch.count
    for row in range(batch.count):
        if read_pair(&plan.tables, batch.a[row], batch.b[row], pair):
            put_evidence(&plan.tables, pair, &scratch.tile[0][row % TILE])
            whole.a[row] = widened(&pair.a.name.letters[0], pair.a.name.length, &free)
            whole.b[row] = widened(&pair.b.name.letters[0], pair.b.name.length, &free)
            rest.a[row] = widened(&found.a.letters[0], found.a.length, &free)
            rest.b[row] = widened(&found.b.letters[0], found.b.length, &free)
        else:
            put_identical(&scratch.tile[0][row % TILE])
            whole.a[row] = whole.b[row] = rest.a[row] = rest.b[row] = Text(free, 0)
        if row % TILE == TILE - 1 or row == batch.count - 1:
            for feature in range(EVIDENCE_FEATURES):
                memcpy(columns + feature * BATCH + (row & -TILE), scratch.tile[feature], 8 * TILE)
    columns += EVIDENCE_FEATURES * BATCH
    memory = <char*>memory + OWN_SCRATCH
    plan.metrics.run(plan.metrics.plan, memory, whole, columns)
    plan.metrics.run(plan.metrics.plan, memory, rest, columns + plan.metrics.width * BATCH)


cdef class FullStage:
    """Holds the tables, which the caller has checked, and the stage for the folded names."""

    cdef Plan plan
    cdef Stage stage
    cdef object keep

    def __init__(
        self,
        folder,
        metrics,
        const uint32_t[:, ::1] word_slots,
        const uint64_t[:, ::1] senses,
        const uint16_t[:, ::1] affixes,
        const uint16_t[:, ::1] affix_roots,
        const int16_t[:, ::1] style_weights,
        const uint64_t[:, ::1] kanji,
        const int16_t[:, ::1] vectors,
        const int16_t[::1] style_pairs,
    ):
        self.keep = folder, metrics, word_slots, senses, affixes, affix_roots
        self.keep += style_weights, kanji, vectors, style_pairs
        self.plan.tables = Tables(
            (<FoldTable*>PyCapsule_GetPointer(folder.capsule(), "FoldTable"))[0],
            Vocabulary(
                <const WordSlot*>&word_slots[0, 0],
                <const Sense*>&senses[0, 0],
                &affixes[0, 0],
                &affix_roots[0, 0],
                &style_weights[0, 0],
            ),
            KanjiTable(<const KanjiReading*>&kanji[0, 0], kanji.shape[0]),
            &vectors[0, 0],
            &style_pairs[0],
        )
        cdef Stage inner = (<Stage*>PyCapsule_GetPointer(metrics.capsule(), "Stage"))[0]
        self.plan.metrics = inner
        self.stage = Stage(
            run, &self.plan, OWN_SCRATCH + inner.scratch_bytes, EVIDENCE_FEATURES + 2 * inner.width
        )

    def capsule(self):
        return PyCapsule_New(&self.stage, "Stage", NULL)

    def tables_capsule(self):
        return PyCapsule_New(&self.plan.tables, "Tables", NULL)


def hash_word(str word):
    """The hash by which the word table finds a folded word."""
    cdef bytes letters = word.encode("ascii") + bytes(8)
    return word_hash(letters, len(word))


def simplify_romaji(str word):
    """A folded word as the kanji table holds it."""
    cdef bytearray out = bytearray(len(word) + 1)
    return bytes(out[:plain_romaji(word.encode("ascii"), len(word), <uint8_t*><char*>out)])
