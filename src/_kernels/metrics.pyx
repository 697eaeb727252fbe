"""The stage that computes any set of the 19 metrics, sharing what work it can."""

from char_tables cimport MOST_EXPANSIONS, mark_davis, mark_lower_case, mark_spaces
from cpython.pycapsule cimport PyCapsule_New
from das cimport DasSettings, das_stages
from davis cimport davis_de_salles
from jobs cimport Jobs, jobs_add, jobs_begin, jobs_push, jobs_run, jobs_want
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy, memset
from matches cimport CODE_POINTS
from measures cimport JARO_WINKLER, MEASURES
from orders cimport Orders, list_orders
from permuted cimport Permuted, permuted_jaro_winkler
from stage cimport BATCH, BATCH_CHARS, SIDE_CHARS, Batch, Stage, Text, batch_load, char_t
from token_metrics cimport (
    TokenBatch, best_token_matches, jaccard_tokens, settle_bare, sort_tokens,
    sorted_jaro_winkler, tokenise,
)
from tokens cimport MAX_EXPANSION, CharTable, gather
from words cimport reverse16

# The eight MEASURES in their order, then the enum below.
NAMES = (
    "damerau_levenshtein", "levenshtein", "jaro", "jaro_winkler",
    "cosine_ngrams", "jaccard_ngrams", "dice_bigrams", "jaccard_skipgrams",
    "jaro_winkler_reversed",
    "sorted_jaro_winkler", "permuted_jaro_winkler", "monge_elkan", "soft_jaccard", "jaccard_tokens",
    "davis_de_salles",
    "das_word", "das_sentence", "das_name", "das",
)

cdef enum:
    REVERSED = MEASURES
    SORTED
    PERMUTED
    MONGE_ELKAN
    SOFT_JACCARD
    JACCARD_TOKENS
    DAVIS
    DAS_WORD
    DAS_SENTENCE
    DAS_NAME
    DAS
    METRICS

cdef enum:  # sets of metrics, a bit for each
    WHOLE_METRICS = (1 << MEASURES) - 1
    TOKEN_METRICS = (1 << DAVIS) - (1 << SORTED)
    DAS_METRICS = (1 << METRICS) - (1 << DAS_WORD)
    MAX_WIDTH = 255

ctypedef struct Plan:
    int wanted
    int width
    int column_of[METRICS]  # the first column that holds each metric
    int metric_in[MAX_WIDTH]
    DasSettings das
    bint rounds_once

ctypedef struct Scratch:
    TokenBatch tokens
    Permuted permuted
    Jobs jobs

# Zero pages cost nothing until written, and each table is filled when first needed.
cdef uint32_t[CODE_POINTS + 1] plain_entries
cdef uint32_t[CODE_POINTS + 1] lower_entries
cdef uint32_t[CODE_POINTS + 1] davis_entries
cdef uint32_t[MOST_EXPANSIONS * MAX_EXPANSION] davis_expansions
cdef int tables_filled_for = 0
cdef Orders orders
list_orders(&orders)


cdef int fill_tables(int wanted) except -1:
    global tables_filled_for
    wanted &= ~tables_filled_for
    if wanted & TOKEN_METRICS:
        mark_spaces(plain_entries)
        tables_filled_for |= TOKEN_METRICS
    if wanted & DAS_METRICS:
        mark_spaces(lower_entries)
        mark_lower_case(lower_entries)
        tables_filled_for |= DAS_METRICS
    if wanted & 1 << DAVIS:
        mark_spaces(davis_entries)
        mark_davis(davis_entries, davis_expansions)
        tables_filled_for |= 1 << DAVIS
    return 0


cdef inline Text reverse(Text text, char_t** free) noexcept nogil:
    """Writes downward from `free`, in fixed steps that overrun into what comes next."""
    cdef Py_ssize_t i = 0
    while True:
        reverse16(free[0] - i - 16, text.chars + i)
        i += 16
        if i >= text.length:
            free[0] -= text.length
            return Text(free[0], text.length)


cdef inline void score_whole_names(
    const Plan* plan, Scratch* scratch, const Text* a, const Text* b, int count,
    const int32_t* rows, int row_count, double** out,
) noexcept nogil:
    """Scores `rows`, or all if that is NULL. The others get 0."""
    cdef Jobs* jobs = &scratch.jobs
    cdef char_t* free = &scratch.tokens.room[BATCH_CHARS + 16]
    cdef Text a_reversed
    cdef int i, row, queued = 0
    for i in range(REVERSED + 1 if rows else 0):
        if out[i]:
            memset(out[i], 0, count * sizeof(double))

    if plan.wanted & WHOLE_METRICS:
        jobs_begin(jobs)
        jobs.rounds_once = plan.rounds_once
        for i in range(MEASURES):
            jobs_want(jobs, i, out[i])
        for i in range(row_count):
            row = rows[i] if rows else i
            queued = jobs_push(jobs, queued, a[row], b[row], row)
        jobs.count = queued
        jobs_run(jobs)

    if plan.wanted & 1 << REVERSED:
        jobs_begin(jobs)
        jobs_want(jobs, JARO_WINKLER, out[<int>REVERSED])
        for i in range(row_count):
            row = rows[i] if rows else i
            a_reversed = reverse(a[row], &free)
            jobs_add(jobs, a_reversed, reverse(b[row], &free), row)
        jobs_run(jobs)


cdef void run_part(
    const Plan* plan, Scratch* scratch, const Text* a, const Text* b, int count, double** out
) noexcept nogil:
    cdef Jobs* jobs = &scratch.jobs
    cdef TokenBatch* tokens = &scratch.tokens
    cdef double* jaro_winkler = out[<int>JARO_WINKLER]
    cdef int bare

    if plan.wanted >> SORTED:
        gather(&tokens.tokens, a, b, count)
    if not plan.wanted & TOKEN_METRICS:
        score_whole_names(plan, scratch, a, b, count, NULL, count, out)
    else:
        bare = tokenise(
            tokens, CharTable(&plain_entries[0], NULL), a, b, count, &out[<int>SORTED], 5,
            jaro_winkler != NULL,
        )
        score_whole_names(plan, scratch, a, b, count, tokens.related, tokens.related_count, out)
        settle_bare(&tokens.pairs[tokens.count], bare, jaro_winkler, &out[<int>SORTED])
        if out[<int>PERMUTED]:
            permuted_jaro_winkler(tokens, &orders, &scratch.permuted, jobs, out[<int>PERMUTED])
        sort_tokens(tokens)
        if out[<int>SORTED]:
            sorted_jaro_winkler(tokens, jobs, out[<int>SORTED])
        if out[<int>MONGE_ELKAN] or out[<int>SOFT_JACCARD]:
            best_token_matches(
                tokens, jobs, JARO_WINKLER, out[<int>MONGE_ELKAN], out[<int>SOFT_JACCARD]
            )
        if out[<int>JACCARD_TOKENS]:
            jaccard_tokens(tokens, out[<int>JACCARD_TOKENS])

    if plan.wanted & 1 << DAVIS:
        bare = tokenise(
            tokens, CharTable(&davis_entries[0], &davis_expansions[0]), a, b, count,
            &out[<int>DAVIS], 1, True,
        )
        davis_de_salles(tokens, bare, jobs, out[<int>DAVIS])

    if plan.wanted & DAS_METRICS:
        tokenise(
            tokens, CharTable(&lower_entries[0], NULL), a, b, count, &out[<int>DAS_WORD], 4, False
        )
        das_stages(tokens, plan.das, &out[<int>DAS_WORD])


cdef int count_fitting(const Text* a, const Text* b, int count) noexcept nogil:
    """How many pairs fit in the token buffers; another stage's batch may hold more."""
    cdef Py_ssize_t a_load = 0, b_load = 0
    cdef int i
    for i in range(count):
        a_load += batch_load(a[i].length)
        b_load += batch_load(b[i].length)
        if max(a_load, b_load) > SIDE_CHARS:
            return i
    return count


cdef void run(
    const void* opaque_plan, void* scratch, const Batch* batch, double* columns
) noexcept nogil:
    cdef const Plan* plan = <const Plan*>opaque_plan
    cdef double* out[METRICS]
    cdef int i, count, start = 0
    while start < batch.count:
        count = batch.count - start
        if plan.wanted & ~WHOLE_METRICS:
            count = count_fitting(&batch.a[start], &batch.b[start], count)
        for i in range(METRICS):
            out[i] = columns + plan.column_of[i] * BATCH + start if plan.wanted >> i & 1 else NULL
        run_part(plan, <Scratch*>scratch, &batch.a[start], &batch.b[start], count, out)
        start += count
    for i in range(plan.width):
        start = plan.column_of[plan.metric_in[i]]
        if start != i:
            memcpy(columns + i * BATCH, columns + start * BATCH, batch.count * sizeof(double))


cdef class MetricStage:
    """One column for each of `names`, which must all be in NAMES.

    `rounds_once` gives the edit and Jaro metrics the last bits of RapidFuzz from 4.1 on.
    """

    cdef Plan plan
    cdef Stage stage

    def __cinit__(self, names, double k, double t, bint rounds_once=False):
        cdef int column, metric
        if len(names) > MAX_WIDTH:
            raise ValueError(f"at most {<int>MAX_WIDTH} metrics fit in one call, not {len(names)}")
        self.plan.width = len(names)
        self.plan.das = DasSettings(k, t)
        self.plan.rounds_once = rounds_once
        for column in reversed(range(len(names))):
            metric = NAMES.index(names[column])
            self.plan.metric_in[column] = metric
            self.plan.column_of[metric] = column
            self.plan.wanted |= 1 << metric
        fill_tables(self.plan.wanted)
        self.stage = Stage(run, &self.plan, sizeof(Scratch), self.plan.width)

    @property
    def rounds_once(self):
        return self.plan.rounds_once

    def capsule(self):
        return PyCapsule_New(&self.stage, "Stage", NULL)
