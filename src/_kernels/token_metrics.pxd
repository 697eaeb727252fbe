"""Metrics on sets of tokens: sorted Jaro-Winkler, Monge-Elkan, soft and plain Jaccard."""

from jobs cimport JARO_LENGTH, Jobs, jobs_add, jobs_begin, jobs_push, jobs_run, jobs_want
from libc.stdint cimport int32_t
from libc.string cimport memset
from measures cimport JARO_WINKLER
from stage cimport BATCH, BATCH_CHARS, NAME_TOKENS, SLACK, Text, char_t
from token_order cimport join, sort_distinct
from tokens cimport (
    HAS_OTHER, HAS_WESTERN, MAX_EXPANSION, CharTable, Name, Tokens, name_at, same_text, split,
    text_of,
)

cdef enum:
    # batch_load lets a side have under two names' worth of long names, or many short ones.
    MAX_TOKEN_PAIRS = 3 * NAME_TOKENS * NAME_TOKENS
    ROOM = MAX_EXPANSION * BATCH_CHARS

ctypedef struct TokenPair:
    Name a
    Name b
    int row

ctypedef struct TokenBatch:
    # The pairs that still need scoring, in order of their numbers of tokens, so that loops over
    # tokens are predictable. Those from `alike` on share no character but the space.
    int count
    int alike
    TokenPair pairs[BATCH]
    # Every row whose names may share a character or a padded gram.
    int related_count
    int32_t related[BATCH]
    Tokens tokens
    double token_scores[MAX_TOKEN_PAIRS]
    char_t room[ROOM + JARO_LENGTH + ROOM + SLACK]  # for joined tokens

ctypedef struct Sums:  # of the best scores of a name's tokens
    double distinct
    double all
    int tokens

cdef enum:  # kinds of pair, after the 2 x 36 that go by numbers of tokens and by script
    BARE = 72  # each name is one token and nothing else
    DISJOINT
    NO_TOKENS
    KINDS


cdef inline void settle(double** results, int count, int row, double score) noexcept nogil:
    cdef int k
    for k in range(count):
        if results[k]:
            results[k][row] = score


cdef inline int tokenise(
    TokenBatch* batch, CharTable table, const Text* a, const Text* b, int count, double** results,
    int result_count, bint holds_back_bare,
) noexcept nogil:
    """Lists the gathered pairs, and settles those with no tokens or nothing in common.

    It can also hold back the BARE pairs, which then follow the rest in `pairs`; it says how many.
    """
    cdef int32_t[KINDS + 1] starts
    cdef int32_t[BATCH] kinds
    cdef int32_t[BATCH] ranks
    cdef Name x, y
    cdef bint is_apart, x_bare, y_bare
    cdef int i, row, kind, related = 0
    split(&batch.tokens, table)
    for row in range(count):
        x, y = name_at(&batch.tokens, 2 * row), name_at(&batch.tokens, 2 * row + 1)
        is_apart = x.holds & y.holds & (HAS_WESTERN | HAS_OTHER) == 0
        x_bare = (x.count == 1) & (x.tokens[0].length == a[row].length)
        y_bare = (y.count == 1) & (y.tokens[0].length == b[row].length)
        kind = 36 * is_apart + 6 * min(x.count, 6) + min(y.count, 6) - 7
        kind += (BARE - kind) * (holds_back_bare & x_bare & y_bare)
        kind += (DISJOINT - kind) * (is_apart & (min(x.count, y.count) == 1))
        kinds[row] = kind + (NO_TOKENS - kind) * (min(x.count, y.count) == 0)
        # The two spaces around a name of one or two letters make a skip-gram.
        ranks[row] = is_apart & ((x_bare & (a[row].length > 2)) | (y_bare & (b[row].length > 2)))
    memset(starts, 0, sizeof(starts))
    for row in range(count):
        batch.related[related] = row
        related += 1 - ranks[row]
        ranks[row] = starts[kinds[row] + 1]
        starts[kinds[row] + 1] += 1
    for kind in range(KINDS):
        starts[kind + 1] += starts[kind]
    for row in range(count):
        ranks[row] += starts[kinds[row]]
    for row in range(count):
        batch.pairs[ranks[row]] = TokenPair(
            name_at(&batch.tokens, 2 * row), name_at(&batch.tokens, 2 * row + 1), row
        )
    batch.related_count, batch.alike, batch.count = related, starts[36], starts[<int>BARE]

    for i in range(result_count):
        if results[i]:
            memset(results[i], 0, count * sizeof(double))
    for i in range(starts[<int>NO_TOKENS], count):
        row = batch.pairs[i].row
        settle(results, result_count, row, same_text(a[row], b[row]))
    return starts[<int>DISJOINT] - starts[<int>BARE]


cdef inline void settle_bare(
    const TokenPair* pairs, int count, const double* jaro_winkler, double** results
) noexcept nogil:
    """`results` are sorted and permuted Jaro-Winkler, Monge-Elkan, soft and plain Jaccard."""
    cdef int i, row
    for i in range(count):
        row = pairs[i].row
        settle(results, 3, row, jaro_winkler[row])
        settle(results + 3, 1, row, jaro_winkler[row] / (2.0 - jaro_winkler[row]))
        settle(results + 4, 1, row, jaro_winkler[row] == 1.0)


cdef inline void sort_tokens(TokenBatch* batch) noexcept nogil:
    """The metrics below need this first."""
    cdef int i
    for i in range(batch.count):
        batch.pairs[i].a.count = sort_distinct(batch.pairs[i].a)
        batch.pairs[i].b.count = sort_distinct(batch.pairs[i].b)


cdef inline Text _joined(Name name, char_t** free) noexcept nogil:
    cdef Text text = text_of(name.tokens[0])
    if name.count > 1 or name.tokens[0].repeats > 1:
        text = join(name, free[0])
        free[0] += text.length
    return text


cdef inline void sorted_jaro_winkler(TokenBatch* batch, Jobs* jobs, double* results) noexcept nogil:
    cdef char_t* free = batch.room
    cdef Text a, b
    cdef int i
    jobs_begin(jobs)
    jobs_want(jobs, JARO_WINKLER, results)
    for i in range(batch.count):
        if free - &batch.room[0] > ROOM:
            jobs_run(jobs)
            free = batch.room
        a = _joined(batch.pairs[i].a, &free)
        b = _joined(batch.pairs[i].b, &free)
        jobs_add(jobs, a, b, batch.pairs[i].row)
    jobs_run(jobs)


cdef inline void best_token_matches(
    TokenBatch* batch, Jobs* jobs, int measure, double* monge_elkan, double* soft_jaccard
) noexcept nogil:
    """Both metrics from one score for each pair of distinct tokens; either result may be NULL."""
    cdef const double* scores = batch.token_scores
    cdef TokenPair pair
    cdef double[NAME_TOKENS] b_best
    cdef Sums a_sum, b_sum
    cdef double best, overlap
    cdef Text token
    cdef int i, x, y, target = 0, queued = 0
    jobs_begin(jobs)
    jobs_want(jobs, measure, batch.token_scores)
    for i in range(batch.alike):
        pair = batch.pairs[i]
        for x in range(pair.a.count):
            token = text_of(pair.a.tokens[x])
            for y in range(pair.b.count):
                queued = jobs_push(jobs, queued, token, text_of(pair.b.tokens[y]), target)
                target += 1
    jobs.count = queued
    jobs_run(jobs)

    for i in range(batch.alike):
        pair = batch.pairs[i]
        a_sum = b_sum = Sums(0, 0, 0)
        for x in range(pair.a.count):
            best = 0
            for y in range(pair.b.count):
                best = max(best, scores[y])
                b_best[y] = max(b_best[y], scores[y]) if x else scores[y]
            scores += pair.b.count
            _add_best(&a_sum, best, pair.a.tokens[x].repeats)
        for y in range(pair.b.count):
            _add_best(&b_sum, b_best[y], pair.b.tokens[y].repeats)
        if monge_elkan:
            monge_elkan[pair.row] = (a_sum.all / a_sum.tokens + b_sum.all / b_sum.tokens) / 2.0
        if soft_jaccard:
            overlap = (a_sum.distinct + b_sum.distinct) / 2.0
            soft_jaccard[pair.row] = overlap / (pair.a.count + pair.b.count - overlap)


cdef inline void _add_best(Sums* sums, double best, int repeats) noexcept nogil:
    sums.distinct += best
    sums.all += best * repeats
    sums.tokens += repeats


cdef inline void jaccard_tokens(TokenBatch* batch, double* results) noexcept nogil:
    cdef TokenPair pair
    cdef int i, x, y, shared
    for i in range(batch.alike):
        pair = batch.pairs[i]
        shared = 0
        for x in range(pair.a.count):
            for y in range(pair.b.count):
                shared += same_text(text_of(pair.a.tokens[x]), text_of(pair.b.tokens[y]))
        results[pair.row] = <double>shared / (pair.a.count + pair.b.count - shared)
