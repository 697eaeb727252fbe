"""Metrics on sets of tokens: sorted Jaro-Winkler, Monge-Elkan, soft and plain Jaccard."""

from jobs cimport JARO_LENGTH, Jobs, jobs_add, jobs_begin, jobs_run, jobs_want
from libc.stdint cimport int32_t
from measures cimport JARO_WINKLER
from stage cimport BATCH, BATCH_CHARS, NAME_TOKENS, SLACK, Text, char_t
from tokens cimport (
    MAX_EXPANSION, CharTable, Name, Tokens, join, name_at, order_by_shape, same_text, sort_distinct,
    split, text_of,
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
    # Only the pairs with tokens on both sides are listed.
    int count
    TokenPair pairs[BATCH]
    Tokens tokens
    double token_scores[MAX_TOKEN_PAIRS]
    char_t room[ROOM + JARO_LENGTH + ROOM + SLACK]  # for joined tokens


cdef inline void tokenise(
    TokenBatch* batch, CharTable table, const Text* a, const Text* b, int count, double** results,
    int result_count,
) noexcept nogil:
    """Lists the pairs, and settles the results of those in which a side has no tokens."""
    cdef int32_t[BATCH] rows
    cdef TokenPair pair
    cdef int i, k
    split(&batch.tokens, table, a, b, count)
    order_by_shape(&batch.tokens, count, rows)
    batch.count = 0
    for i in range(count):
        pair.row = rows[i]
        pair.a = name_at(&batch.tokens, 2 * pair.row)
        pair.b = name_at(&batch.tokens, 2 * pair.row + 1)
        if pair.a.count and pair.b.count:
            batch.pairs[batch.count] = pair
            batch.count += 1
            continue
        for k in range(result_count):
            if results[k]:
                results[k][pair.row] = same_text(a[pair.row], b[pair.row])


cdef inline void settle_single_tokens(
    TokenBatch* batch, const Text* a, const Text* b, const double* whole, double** results
) noexcept nogil:
    """Where each name is one bare token, every metric follows from their Jaro-Winkler.

    `results` are sorted and permuted Jaro-Winkler, Monge-Elkan, soft and plain Jaccard.
    """
    cdef const TokenPair* pair
    cdef int i, k, kept = 0
    cdef double score
    for i in range(batch.count):
        pair = &batch.pairs[i]
        if (
            pair.a.tokens[0].length + pair.b.tokens[0].length
            < a[pair.row].length + b[pair.row].length
        ):
            batch.pairs[kept] = pair[0]
            kept += 1
            continue
        score = whole[pair.row]
        for k in range(3):
            if results[k]:
                results[k][pair.row] = score
        if results[3]:
            results[3][pair.row] = score / (2.0 - score)
        if results[4]:
            results[4][pair.row] = <double>(score == 1.0)
    batch.count = kept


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
    cdef double a_sum, b_sum, a_mean, b_mean, overlap
    cdef int i, x, y, target = 0
    jobs_begin(jobs)
    jobs_want(jobs, measure, batch.token_scores)
    for i in range(batch.count):
        pair = batch.pairs[i]
        for x in range(pair.a.count):
            for y in range(pair.b.count):
                jobs_add(jobs, text_of(pair.a.tokens[x]), text_of(pair.b.tokens[y]), target)
                target += 1
    jobs_run(jobs)

    for i in range(batch.count):
        pair = batch.pairs[i]
        a_sum = _sum_of_best(pair.a, scores, pair.b.count, pair.b.count, 1, &a_mean)
        b_sum = _sum_of_best(pair.b, scores, 1, pair.a.count, pair.b.count, &b_mean)
        scores += pair.a.count * pair.b.count
        if monge_elkan:
            monge_elkan[pair.row] = (a_mean + b_mean) / 2.0
        if soft_jaccard:
            overlap = (a_sum + b_sum) / 2.0
            soft_jaccard[pair.row] = overlap / (pair.a.count + pair.b.count - overlap)


cdef inline double _sum_of_best(
    Name name, const double* scores, int step, int others, int other_step, double* mean
) noexcept nogil:
    """Sums each distinct token's best score. The mean counts repeats."""
    cdef double best, total = 0, weighted = 0
    cdef int x, y, tokens = 0
    for x in range(name.count):
        best = scores[x * step]
        for y in range(1, others):
            best = max(best, scores[x * step + y * other_step])
        total += best
        weighted += best * name.tokens[x].repeats
        tokens += name.tokens[x].repeats
    mean[0] = weighted / tokens
    return total


cdef inline void jaccard_tokens(TokenBatch* batch, double* results) noexcept nogil:
    cdef TokenPair pair
    cdef int i, x, y, shared
    for i in range(batch.count):
        pair = batch.pairs[i]
        shared = 0
        for x in range(pair.a.count):
            for y in range(pair.b.count):
                shared += same_text(text_of(pair.a.tokens[x]), text_of(pair.b.tokens[y]))
        results[pair.row] = <double>shared / (pair.a.count + pair.b.count - shared)
