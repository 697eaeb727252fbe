"""Sets of n-grams and skip-grams, counted on the match matrices of padded texts.

A gram of a equals one of b where shifted rows have a bit in common. Matching a text against
itself marks the grams that repeat an earlier one, so sets need no sorting or hashing.
"""

from matches cimport Shape
from words cimport bits_in, count_bits, less, low_bits, splat, word

cdef enum:  # kinds of gram; a mask of them has a bit for each position where one starts
    BIGRAM
    TRIGRAM
    INNER_BIGRAM  # without the padding
    GAP_ONE
    GAP_TWO
    GRAM_KINDS

cdef enum:  # the sets that the metrics compare
    NGRAM_SET
    INNER_SET
    SKIP_SET
    GRAM_SETS


cdef inline word _shifted(const word* row, int to_next_word, int by) noexcept nogil:
    if to_next_word:
        return (row[0] >> by) | (row[to_next_word] << (bits_in(row[0]) - by))
    return row[0] >> by


cdef inline void _find_grams(
    const word* rows, int height, int to_next_word, word b_length, bint is_self, int start,
    word* found,
) noexcept nogil:
    """Marks the grams in one word of a that b has; for a text and itself, that it had earlier."""
    cdef word zero = splat(b_length, 0)
    cdef word bigrams = zero, trigrams = zero, inner = zero, gap_one = zero, gap_two = zero
    cdef word later = ~zero, inner_left = b_length - 2, is_inner = zero
    cdef word here, first, pair, third
    cdef int j
    for j in range(min(height, start + bits_in(zero)) if is_self else height):
        here = first = rows[j]
        if is_self and j >= start:
            here &= later
            later += later
            first &= later
        pair = first & _shifted(rows + j + 1, to_next_word, 1)
        third = _shifted(rows + j + 2, to_next_word, 2)
        bigrams |= pair
        trigrams |= pair & third
        inner |= pair & is_inner
        inner_left -= 1
        is_inner = less(zero, inner_left)
        # Gaps one and two share a set. Of two equal grams from one position, gap two is the repeat.
        gap_one |= first & (third | _shifted(rows + j + 3, to_next_word, 2))
        gap_two |= here & _shifted(rows + j + 2, to_next_word, 3)
        gap_two |= first & _shifted(rows + j + 3, to_next_word, 3)
    found[<int>BIGRAM] = bigrams
    found[<int>TRIGRAM] = trigrams
    found[<int>INNER_BIGRAM] = inner
    found[<int>GAP_ONE] = gap_one
    found[<int>GAP_TWO] = gap_two


cdef inline void _find_in_word(
    const word* rows, Shape shape, int w, word b_length, bint is_self, word* found
) noexcept nogil:
    cdef int start = w * bits_in(b_length)
    rows += w * shape.stride
    if w + 1 == shape.words:
        _find_grams(rows, shape.height - 1, 0, b_length, is_self, start, found)
    else:
        _find_grams(rows, shape.height - 1, shape.stride, b_length, is_self, start, found)


cdef inline void _count_sets(const word* grams, word* sizes) noexcept nogil:
    cdef word bigrams = count_bits(grams[<int>BIGRAM])
    sizes[<int>NGRAM_SET] += bigrams + count_bits(grams[<int>TRIGRAM])
    sizes[<int>INNER_SET] += count_bits(grams[<int>INNER_BIGRAM])
    sizes[<int>SKIP_SET] += (
        bigrams + count_bits(grams[<int>GAP_ONE]) + count_bits(grams[<int>GAP_TWO])
    )


cdef inline void distinct_grams(
    const word* self_rows, Shape shape, word length, word* distinct, word* sizes
) noexcept nogil:
    """Marks each gram's first appearance, GRAM_KINDS masks a word, and counts the sets."""
    cdef word two, three
    cdef int w, kind
    for kind in range(GRAM_SETS):
        sizes[kind] = splat(length, 0)
    for w in range(shape.words):
        _find_in_word(self_rows, shape, w, length, True, distinct)
        two = length - splat(length, w * bits_in(length) + 1)
        three = low_bits(two - 1)
        distinct[<int>BIGRAM] = low_bits(two) & ~distinct[<int>BIGRAM]
        distinct[<int>TRIGRAM] = three & ~distinct[<int>TRIGRAM]
        distinct[<int>INNER_BIGRAM] = three & ~(distinct[<int>INNER_BIGRAM] | splat(two, w == 0))
        distinct[<int>GAP_ONE] = three & ~distinct[<int>GAP_ONE]
        distinct[<int>GAP_TWO] = low_bits(two - 2) & ~distinct[<int>GAP_TWO]
        _count_sets(distinct, sizes)
        distinct += GRAM_KINDS


cdef inline void shared_grams(
    const word* rows, Shape shape, word b_length, const word* distinct_in_a, word* sizes
) noexcept nogil:
    cdef word[GRAM_KINDS] found
    cdef int w, kind
    for kind in range(GRAM_SETS):
        sizes[kind] = splat(b_length, 0)
    for w in range(shape.words):
        _find_in_word(rows, shape, w, b_length, False, &found[0])
        for kind in range(GRAM_KINDS):
            found[kind] &= distinct_in_a[w * GRAM_KINDS + kind]
        _count_sets(&found[0], sizes)
