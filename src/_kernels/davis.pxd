"""The metric of Davis and De Salles, on tokens from the table of `mark_davis`."""

from jobs cimport Jobs, jobs_add, jobs_begin, jobs_run, jobs_want
from libc.stdint cimport uint8_t
from measures cimport JARO_WINKLER, OSA
from stage cimport BATCH, NAME_TOKENS
from token_metrics cimport TokenBatch, best_token_matches, sort_tokens, sorted_jaro_winkler
from tokens cimport (
    ENDS_ABBREVIATION, MAY_ABBREVIATE, Name, Token, Tokens, first_difference, text_of,
)


cdef inline int _stem_length(const Tokens* tokens, Token token) noexcept nogil:
    """Zero unless the token is an abbreviation."""
    if token.chars[token.length - 1] == 46:
        return token.length - 1
    cdef uint8_t traits = tokens.traits[token.chars - &tokens.chars[0]]
    return token.length == 1 and traits & ENDS_ABBREVIATION != 0


cdef inline void _mark(const Tokens* tokens, Name name, uint8_t* is_short) noexcept nogil:
    cdef int i
    for i in range(name.count):
        is_short[i] = _stem_length(tokens, name.tokens[i]) != 0


cdef inline void _expand(
    const Tokens* tokens, Name name, const uint8_t* is_short, Name other, const uint8_t* other_short
) noexcept nogil:
    cdef Token token, word
    cdef int i, j, stem, shortest
    for i in range(name.count):
        if not is_short[i]:
            continue
        token = name.tokens[i]
        stem = _stem_length(tokens, token)
        shortest = 1 << 30
        for j in range(other.count):
            word = other.tokens[j]
            if (
                not other_short[j]
                and stem < word.length < shortest
                and first_difference(token.chars, word.chars, stem) >= stem
            ):
                name.tokens[i] = word
                shortest = word.length


cdef inline void davis_de_salles(
    TokenBatch* batch, int bare, Jobs* jobs, double* results
) noexcept nogil:
    """`bare` is how many pairs `tokenise` held back."""
    cdef uint8_t[NAME_TOKENS] a_short
    cdef uint8_t[NAME_TOKENS] b_short
    cdef double[BATCH] soft
    cdef Name a, b
    cdef int i, row
    for i in range(batch.count + bare):
        a, b = batch.pairs[i].a, batch.pairs[i].b
        if (a.holds | b.holds) & MAY_ABBREVIATE:
            _mark(&batch.tokens, a, a_short)
            _mark(&batch.tokens, b, b_short)
            _expand(&batch.tokens, a, a_short, b, b_short)
            _expand(&batch.tokens, b, b_short, a, a_short)
    sort_tokens(batch)
    sorted_jaro_winkler(batch, jobs, results)
    best_token_matches(batch, jobs, OSA, NULL, soft)

    # For one token a side, both halves come from one comparison.
    jobs_begin(jobs)
    jobs_want(jobs, JARO_WINKLER, results)
    jobs_want(jobs, OSA, soft)
    for i in range(batch.count, batch.count + bare):
        a, b = batch.pairs[i].a, batch.pairs[i].b
        jobs_add(jobs, text_of(a.tokens[0]), text_of(b.tokens[0]), batch.pairs[i].row)
    jobs_run(jobs)
    for i in range(batch.count, batch.count + bare):
        row = batch.pairs[i].row
        results[row] = (soft[row] / (2.0 - soft[row]) + results[row]) / 2.0
    for i in range(batch.count):
        row = batch.pairs[i].row
        results[row] = ((soft[row] if i < batch.alike else 0) + results[row]) / 2.0
