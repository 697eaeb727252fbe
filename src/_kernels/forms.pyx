"""The stage that reports an edit or Jaro measure in one of the forms of form.pxd."""

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from form cimport (
    HOPELESS_KEY, NORMALIZED_SIMILARITY, Form, apply_form, counts_edits, cut_and_scale, edits_of,
)
from jaro cimport MAX_PREFIX, jaro_similarity, winkler_boost
from libc.stdint cimport uint16_t
from matches cimport LANE_LENGTH
from measures cimport JARO, JARO_WINKLER, LEVENSHTEIN, OSA
from stage cimport BATCH, MAX_LENGTH, Batch, Stage

MEASURE_OF = {
    "damerau_levenshtein": OSA,
    "levenshtein": LEVENSHTEIN,
    "jaro": JARO,
    "jaro_winkler": JARO_WINKLER,
}
KINDS = ("distance", "similarity", "normalized_distance", "normalized_similarity")


cdef void run(const void* plan, void* scratch, const Batch* batch, double* scores) noexcept nogil:
    cdef const Form* form = <const Form*>plan
    cdef uint16_t[BATCH] longer
    cdef int i, count = batch.count
    form.metric.run(form.metric.plan, scratch, batch, scores)
    if counts_edits(form):
        if form.kind == NORMALIZED_SIMILARITY:  # which is what the metric gives
            cut_and_scale(form, scores, count)
            return
        for i in range(count):
            longer[i] = max(batch.a[i].length, batch.b[i].length)
        for i in range(count):
            scores[i] = edits_of(scores[i], longer[i])
    apply_form(form, scores, longer, count)


cdef bint can_meet_cutoff(const Form* form, int length, int other) noexcept:
    """Scores the best case, in which the shorter name is the start of the longer."""
    cdef uint16_t longer = max(length, other), shorter = min(length, other)
    cdef double score = longer - shorter
    if not counts_edits(form):
        score = jaro_similarity(shorter, shorter, longer, shorter, form.rounds_once)
    if form.measure == JARO_WINKLER:
        score = winkler_boost(score, min(shorter, MAX_PREFIX))
    apply_form(form, &score, &longer, 1)
    return score != form.beyond * form.multiplier


cdef void bound_lengths(Form* form) noexcept:
    cdef int length, shortest, longest
    for length in range(LANE_LENGTH + 1):
        shortest, longest = 0, MAX_LENGTH
        if form.has_cutoff:
            shortest = longest = length
            while shortest > 0 and can_meet_cutoff(form, length, shortest - 1):
                shortest -= 1
            while longest <= LANE_LENGTH and can_meet_cutoff(form, length, longest + 1):
                longest += 1
        form.shortest[length] = shortest
        form.longest[length] = longest if longest <= LANE_LENGTH else MAX_LENGTH


cdef void score_all_edits(Form* form) noexcept:
    cdef uint16_t[LANE_LENGTH + 1] longer
    cdef int length, edits
    for length in range(LANE_LENGTH + 1):
        for edits in range(length + 1):
            form.of_edits[length][edits], longer[edits] = edits, length
        apply_form(form, form.of_edits[length], longer, length + 1)
    form.of_edits[0][<int>HOPELESS_KEY] = form.beyond * form.multiplier


cdef class FormStage:
    """`stage` is the metric stage of `metric`. Scores worse than `cutoff` become `beyond`."""

    cdef object owner
    cdef Form form
    cdef Stage stage

    def __cinit__(self, stage, metric, kind, cutoff=None, double beyond=0, double multiplier=1):
        self.owner = stage
        self.form.metric = (<Stage*>PyCapsule_GetPointer(stage.capsule(), "Stage"))[0]
        self.form.measure, self.form.kind = MEASURE_OF[metric], KINDS.index(kind)
        self.form.rounds_once = stage.rounds_once
        self.form.has_cutoff, self.form.cutoff = cutoff is not None, cutoff or 0
        self.form.beyond, self.form.multiplier = beyond, multiplier
        bound_lengths(&self.form)
        if counts_edits(&self.form):
            score_all_edits(&self.form)
        self.stage = Stage(run, &self.form, self.form.metric.scratch_bytes, 1)

    def capsule(self):
        return PyCapsule_New(&self.stage, "Stage", NULL)

    def form_capsule(self):
        return PyCapsule_New(&self.form, "Form", NULL)
