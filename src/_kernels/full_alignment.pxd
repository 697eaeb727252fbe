"""Aligns two names by learned costs.

Each letter gets a vector, the sum of table rows for its neighbours, its role and both names'
styles. The vector's last element is what the letter costs, and the others give, as a dot
product, the reward for aligning two letters. The best alignment's rewards less all the costs are
the log-odds of a match. The sums are of integers, so every instruction set gives the same bits.
"""

from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t

from full_words cimport MAX_LETTERS, ROLES, STYLES, SYMBOLS, Name
from full_positions cimport lowest_bit
from full_senses cimport Rest
from strips cimport (
    strip, strip_after, strip_equal, strip_from, strip_max, strip_of, strip_of_bits, strip_of_bytes,
    strip_running_max, strips, strips_transpose,
)

cdef enum:
    WIDTH = 16  # a vector is one strip
    COST = WIDTH - 1
    POSITIVE = 12  # the elements from here on count against a pair of letters
    ONE_BITS = 5
    ONE = 1 << ONE_BITS  # in fixed point, for elements and rewards
    COST_BITS = 2  # costs, and sums that include them, have this many more bits
    EVIDENCE_ONE = ONE << COST_BITS
    EQUAL_REWARD = 8
    RUN_REWARD = 8  # for following an aligned pair directly
    CONTEXTS = 7
    HASHED_BITS = 12
    # Where each context's rows start in the table.
    LEFT_ROWS = 0
    RIGHT_ROWS = LEFT_ROWS + SYMBOLS * SYMBOLS
    OWN_STYLE_ROWS = RIGHT_ROWS + SYMBOLS * SYMBOLS
    OTHER_STYLE_ROWS = OWN_STYLE_ROWS + STYLES * SYMBOLS
    ROLE_ROWS = OTHER_STYLE_ROWS + STYLES * SYMBOLS
    TRIGRAM_ROWS = ROLE_ROWS + 4 * ROLES * SYMBOLS
    STYLED_ROWS = TRIGRAM_ROWS + (1 << HASHED_BITS)
    STRIDE = MAX_LETTERS + 1

ctypedef struct Side:
    int16_t vectors[STRIDE][WIDTH]
    uint16_t rows[CONTEXTS][STRIDE]
    uint16_t letters[STRIDE + WIDTH]
    uint16_t places[STRIDE + WIDTH]  # role, and whether a word starts or ends here
    int evidence[STRIDE]  # for a match: a letter's half of its reward, less its cost
    uint16_t positions[STRIDE + WIDTH]  # in the name, of each letter that takes part
    uint64_t aligned  # positions in the name
    int length
    int cost

ctypedef struct Alignment:
    # Row i + 1 is for letter i of b, and row 0 stays 0. Column j is for letter j of a.
    int16_t ending[STRIDE][STRIDE]  # the best total that aligns these two letters
    int16_t best[STRIDE][STRIDE]  # the best total up to them
    int16_t across[WIDTH][STRIDE]  # a's vectors, an element to a row
    Side a
    Side b
    int reward
    int pair_count
    uint8_t pairs[STRIDE][2]


cdef inline strip hashed(strip key) noexcept nogil:
    return key * strip_of(40503) >> <int>(16 - HASHED_BITS)


cdef inline void gather(const Name* name, const Rest* rest, Side* side) noexcept nogil:
    cdef uint64_t left = rest.letters, starts = name.starts
    cdef uint64_t ends = (starts | 1ull << name.length) >> 1
    cdef int at, run, count = 0
    while left:
        at = lowest_bit(left)
        run = lowest_bit(~(left >> at) | 1 << WIDTH)
        strips(side.positions + count)[0] = strip_from(at)
        strips(side.letters + count)[0] = strip_of_bytes(name.letters + at)
        strips(side.places + count)[0] = (
            (strip_of_bytes(rest.roles + at) << 2 & ~strip_of_bits(rest.core >> at))
            | (strip_of_bits(starts >> at) & 2)
            | (strip_of_bits(ends >> at) & 1)
        )
        count += run
        left &= ~0ull << (at + run)
    side.letters[count] = 0
    side.length, side.aligned = count, 0


cdef inline strip symbols_of(strip letters) noexcept nogil:
    """symbol_of for a strip, with 0 kept as the boundary."""
    cdef strip is_digit = strip_equal(letters >> 4, strip_of(3))
    return (is_digit & 27) | (~is_digit & letters & 31)


cdef inline void embed(
    const int16_t* table, uint32_t style, uint32_t other, Side* side
) noexcept nogil:
    cdef strip before, after, places, total, symbols = strip_of(0)
    cdef int i, block, context, cost = 0
    for block in range((side.length + WIDTH - 1) >> 4):
        before, symbols = symbols, symbols_of(strips(side.letters)[block])
        before = strip_after(before, symbols) * 32 + symbols
        after = symbols_of(strips(side.letters + 1)[block])
        places = strips(side.places)[block] << 5
        strips(side.rows[0])[block] = strip_of(LEFT_ROWS) + before
        strips(side.rows[1])[block] = strip_of(RIGHT_ROWS) + (after << 5) + symbols
        strips(side.rows[2])[block] = strip_of(OWN_STYLE_ROWS + style * SYMBOLS) + symbols
        strips(side.rows[3])[block] = strip_of(OTHER_STYLE_ROWS + other * SYMBOLS) + symbols
        strips(side.rows[4])[block] = strip_of(ROLE_ROWS) + places + symbols
        strips(side.rows[5])[block] = strip_of(TRIGRAM_ROWS) + hashed((before << 5) + after)
        strips(side.rows[6])[block] = strip_of(STYLED_ROWS) + hashed(
            strip_of(style << 10) + (symbols << 5) + after
        )
    for i in range(side.length):
        total = strip_of(0)
        for context in range(CONTEXTS):
            total += strips(table)[side.rows[context][i]]
        strips(side.vectors[i])[0] = total
        side.evidence[i] = -side.vectors[i][<int>COST]
        cost -= side.evidence[i]
    side.cost = cost


cdef inline strip rewards_of(const Alignment* work, int i, int block) noexcept nogil:
    """For letter i of b against sixteen letters of a."""
    cdef const int16_t* vector = work.b.vectors[i]
    cdef strip same = strip_equal(strips(work.a.letters)[block], strip_of(work.b.letters[i]))
    cdef strip total = strip_of(0x8000 + (ONE >> 1))  # the bias makes the shift below a signed one
    cdef int k
    for k in range(POSITIVE):
        total += strip_of(vector[k]) * strips(work.across[k])[block]
    for k in range(POSITIVE, COST):
        total -= strip_of(vector[k]) * strips(work.across[k])[block]
    return (total >> 5) - strip_of(0x8000 >> ONE_BITS) + (same & strip_of(EQUAL_REWARD))


cdef inline void align(Alignment* work) noexcept nogil:
    """Needs both sides embedded. Side a runs along the strips, so it should be the shorter."""
    cdef strip ending, best, start, earlier
    cdef int i, j, block
    for j in range(0, work.a.length, 8):
        strips_transpose(<uint16_t*>&work.across[0][j], STRIDE, strips(work.a.vectors[j]))
    for block in range((work.a.length + WIDTH - 1) >> 4):
        ending = best = strip_of(0)
        for i in range(work.b.length):
            start = strip_max(ending + strip_of(RUN_REWARD), best)
            earlier = strip_of(start_at(work, i, WIDTH * block - 1) if block else RUN_REWARD)
            ending = strip_after(earlier, start) + rewards_of(work, i, block)
            if block:
                best = strip_max(best, strip_of(work.best[i + 1][WIDTH * block - 1]))
            best = strip_running_max(strip_max(best, ending))
            strips(work.ending[i + 1])[block] = ending
            strips(work.best[i + 1])[block] = best
    work.reward = work.best[work.b.length][work.a.length - 1] if work.a.length else 0
    trace(work)


cdef inline int start_at(const Alignment* work, int row, int column) noexcept nogil:
    """The best total before the cell that follows this one on its diagonal."""
    return max(<int16_t>(work.ending[row][column] + RUN_REWARD), work.best[row][column])


cdef inline void trace(Alignment* work) noexcept nogil:
    cdef int i = work.b.length, j = work.a.length - 1, count = 0, total, before, half
    cdef bint in_run = False
    while i and j >= 0:
        total = work.ending[i][j]
        if in_run or work.best[i][j] == total:
            i -= 1
            in_run = j == 0 or work.ending[i][j - 1] + RUN_REWARD > work.best[i][j - 1]
            before = 0 if j == 0 else work.ending[i][j - 1] if in_run else work.best[i][j - 1]
            half = (total - before) * (1 << (COST_BITS - 1))
            work.a.evidence[j] += half
            work.b.evidence[i] += half
            work.a.aligned |= 1ull << work.a.positions[j]
            work.b.aligned |= 1ull << work.b.positions[i]
            work.pairs[count][0], work.pairs[count][1] = j, i
            count += 1
            j -= 1
        elif work.best[i][j] == work.best[i - 1][j]:
            i -= 1
        else:
            j -= 1
    work.pair_count = count
