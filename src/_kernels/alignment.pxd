"""Aligns two names by learned costs.

Each letter gets a vector, the sum of table rows for its neighbours, its role and both names'
styles. The vector's last element is what the letter costs, and the others give, as a dot
product, the reward for aligning two letters. The best alignment's rewards less all the costs are
the log-odds of a match. The sums are of integers, so every instruction set gives the same bits.
"""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from positions cimport lowest_bit
from senses cimport Rest, role_at
from names cimport MAX_LETTERS, ROLES, STYLES, SYMBOLS, Name, symbol_of
from words cimport LANES, lanes, lanes_equal, lanes_of

cdef enum:
    WIDTH = 16
    COST = WIDTH - 1
    POSITIVE = 12  # the elements from here on count against a pair of letters
    VECTOR_ONE = 32  # fixed-point units: of an element,
    REWARD_ONE = VECTOR_ONE * VECTOR_ONE  # and of a reward
    COST_TO_REWARD = 8  # a cost has finer steps than the other elements
    EQUAL_REWARD = REWARD_ONE // 4
    RUN_REWARD = REWARD_ONE // 4  # for following an aligned pair directly
    CONTEXTS = 7
    HASHED_BITS = 13
    # Where each context's rows start in the table.
    LEFT_ROWS = 0
    RIGHT_ROWS = LEFT_ROWS + SYMBOLS * SYMBOLS
    OWN_STYLE_ROWS = RIGHT_ROWS + SYMBOLS * SYMBOLS
    OTHER_STYLE_ROWS = OWN_STYLE_ROWS + STYLES * SYMBOLS
    ROLE_ROWS = OTHER_STYLE_ROWS + STYLES * SYMBOLS
    TRIGRAM_ROWS = ROLE_ROWS + 4 * ROLES * SYMBOLS
    STYLED_ROWS = TRIGRAM_ROWS + (1 << HASHED_BITS)
    TABLE_ROWS = STYLED_ROWS + (1 << HASHED_BITS)
    STRIDE = MAX_LETTERS + 1

ctypedef struct Side:
    int length
    int cost
    uint8_t positions[STRIDE]  # in the name, of each letter that takes part
    uint16_t letters[STRIDE]
    uint16_t rows[STRIDE][CONTEXTS + 1]
    int16_t vectors[STRIDE][WIDTH]
    int32_t evidence[STRIDE]  # for a match: a letter's half of its reward, less its cost
    uint64_t aligned  # positions in the name

ctypedef struct Alignment:
    Side a
    Side b
    int reward
    int pair_count
    uint8_t pairs[STRIDE][2]
    uint16_t across[COST][STRIDE]  # a's vectors, an element to a row
    int16_t rewards[STRIDE][STRIDE]
    int32_t ending[STRIDE][STRIDE]  # the best total that aligns these two letters
    int32_t best[STRIDE][STRIDE]  # the best total up to them; row and column 0 stay 0


cdef inline uint32_t hashed(uint32_t key) noexcept nogil:
    return <uint32_t>(key * 0x9E3779B1u) >> (32 - HASHED_BITS)


cdef inline void embed(
    const int16_t* table, const Name* name, const Rest* rest, uint32_t other_style, Side* side
) noexcept nogil:
    cdef uint8_t symbols[STRIDE + 2]
    cdef int16_t total[WIDTH]
    cdef uint16_t* rows
    cdef uint64_t left = rest.letters
    cdef uint64_t ends = (name.starts | 1ull << name.length) >> 1
    cdef uint32_t before, symbol, after, place, style = name.style
    cdef int i, k, context, position, cost = 0, count = 0
    while left:
        position = side.positions[count] = lowest_bit(left)
        side.letters[count] = name.letters[position]
        count += 1
        symbols[count] = symbol_of(name.letters[position])
        left &= left - 1
    symbols[0] = symbols[count + 1] = 0
    for i in range(count):
        position, rows = side.positions[i], side.rows[i]
        before, symbol, after = symbols[i], symbols[i + 1], symbols[i + 2]
        place = 4 * role_at(rest, position) + 2 * (name.starts >> position & 1)
        place += ends >> position & 1
        rows[0] = LEFT_ROWS + before * SYMBOLS + symbol
        rows[1] = RIGHT_ROWS + after * SYMBOLS + symbol
        rows[2] = OWN_STYLE_ROWS + style * SYMBOLS + symbol
        rows[3] = OTHER_STYLE_ROWS + other_style * SYMBOLS + symbol
        rows[4] = ROLE_ROWS + place * SYMBOLS + symbol
        rows[5] = TRIGRAM_ROWS + hashed((before * SYMBOLS + symbol) * SYMBOLS + after)
        rows[6] = STYLED_ROWS + hashed((style * SYMBOLS + symbol) * SYMBOLS + after)
        for k in range(WIDTH):
            total[k] = 0
        for context in range(CONTEXTS):
            for k in range(WIDTH):
                total[k] += table[rows[context] * WIDTH + k]
        for k in range(WIDTH):
            side.vectors[i][k] = total[k]
        side.evidence[i] = -COST_TO_REWARD * total[<int>COST]
        cost -= side.evidence[i]
    side.length, side.cost, side.aligned = count, cost, 0


cdef inline void align(Alignment* work) noexcept nogil:
    """Needs both sides embedded. Side a runs along the vector lanes, so it should be shorter."""
    cdef int i, j, k, block
    cdef int32_t total, running
    cdef lanes reward
    cdef const int16_t* vector
    for j in range(work.a.length):
        for k in range(COST):
            work.across[k][j] = work.a.vectors[j][k]
    for block in range((work.a.length + LANES - 1) // LANES):
        for i in range(work.b.length):
            vector = work.b.vectors[i]
            reward = lanes_of(EQUAL_REWARD) & lanes_equal(
                (<lanes*>work.a.letters)[block], lanes_of(work.b.letters[i])
            )
            for k in range(POSITIVE):
                reward += lanes_of(vector[k]) * (<lanes*>work.across[k])[block]
            for k in range(POSITIVE, COST):
                reward -= lanes_of(vector[k]) * (<lanes*>work.across[k])[block]
            (<lanes*>work.rewards[i])[block] = reward
    for i in range(work.b.length):
        running = 0
        for j in range(work.a.length):
            total = work.rewards[i][j] + max(work.ending[i][j] + RUN_REWARD, work.best[i][j])
            running = max(running, max(total, work.best[i][j + 1]))
            work.ending[i + 1][j + 1] = total
            work.best[i + 1][j + 1] = running
    work.reward = work.best[work.b.length][work.a.length]
    trace(work)


cdef inline void trace(Alignment* work) noexcept nogil:
    cdef int i = work.b.length, j = work.a.length, count = 0
    cdef int32_t half
    cdef bint in_run = False
    while i and j:
        if in_run or work.best[i][j] == work.ending[i][j]:
            i, j = i - 1, j - 1
            in_run = work.ending[i][j] + RUN_REWARD > work.best[i][j]
            half = (work.rewards[i][j] + RUN_REWARD * in_run) >> 1
            work.a.evidence[j] += half
            work.b.evidence[i] += half
            work.a.aligned |= 1ull << work.a.positions[j]
            work.b.aligned |= 1ull << work.b.positions[i]
            work.pairs[count][0], work.pairs[count][1] = j, i
            count += 1
        elif work.best[i][j] == work.best[i - 1][j]:
            i -= 1
        else:
            j -= 1
    work.pair_count = count
