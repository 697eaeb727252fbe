"""The best Jaro-Winkler over every order of two names' parts, with one bit for each order of a.

Jaro's matching is pure logic on sets of orders, and its counts are held as in `set_counts`, so one
pass over the pairs of equal characters scores an order of b against all of a's.
"""

from jaro cimport MAX_PREFIX, jaro_similarity, winkler_boost
from libc.stdint cimport uint8_t
from order_tables cimport SLOTS, InA, InB, OrderTables
from orders cimport MAX_ORDERS, MAX_PARTS, Orders, Parts, part_size
from set_counts cimport (
    Below16, Below32, Below64, Below256, add, all_if, at_least, bit_set, clear, counts, differs,
    increment, largest, set_any,
)

ctypedef struct Search:
    const Orders* orders
    const OrderTables* tables
    const Parts* a
    const Parts* b
    double best


cdef inline double best_of_orders(
    const Orders* orders, const OrderTables* tables, const Parts* a, const Parts* b
) noexcept nogil:
    cdef Search search = Search(orders, tables, a, b, 0)
    cdef bit_set[MAX_ORDERS][MAX_PREFIX + 2] prefixes
    cdef uint8_t[MAX_ORDERS] longest
    cdef double most_jaro = jaro_similarity(tables.shared, tables.shared, a.length, b.length, False)
    cdef double ceiling
    cdef int order, prefix
    for order in range(b.orders):
        longest[order] = _find_prefixes(&search, orders.parts[order], prefixes[order])
    # Longer prefixes go first, since they often leave the shorter ones no chance.
    for prefix in range(MAX_PREFIX, -1, -1):
        ceiling = winkler_boost(most_jaro, prefix)
        for order in range(b.orders):
            if longest[order] != prefix:
                continue
            if ceiling <= search.best:
                return search.best
            if tables.shared < 16:
                _try_order(<Below16*>NULL, &search, orders.parts[order], prefixes[order])
            elif tables.shared < 32:
                _try_order(<Below32*>NULL, &search, orders.parts[order], prefixes[order])
            elif tables.shared < 64:
                _try_order(<Below64*>NULL, &search, orders.parts[order], prefixes[order])
            else:
                _try_order(<Below256*>NULL, &search, orders.parts[order], prefixes[order])
    return search.best


cdef inline int _find_prefixes(
    const Search* search, const uint8_t* order, bit_set* prefixes
) noexcept nogil:
    """prefixes[n] becomes a's orders that share n first characters. Gives the largest such n."""
    cdef const OrderTables* tables = search.tables
    cdef bit_set agrees
    cdef InB letter
    cdef int place, i, k, start = 0, length = 0
    prefixes[0] = search.orders.of_first[search.a.count]
    for place in range(search.b.count):
        for i in range(tables.b_starts[order[place]], tables.b_starts[order[place] + 1]):
            letter, agrees = tables.in_b[i], all_if(False)
            if start + letter.offset == length < min(MAX_PREFIX, search.a.length, search.b.length):
                for k in range(letter.first_slot, letter.first_slot + letter.slot_count):
                    agrees |= tables.at[length * tables.slots + k]
            prefixes[length + 1] = agrees = agrees & prefixes[length]
            if not set_any(agrees):
                return length
            length += 1
        start += part_size(search.b, order[place])
    prefixes[length + 1] = all_if(False)
    return length


cdef inline void _try_order(
    counts* _like, Search* search, const uint8_t* order, const bit_set* prefixes
) noexcept nogil:
    cdef bit_set[SLOTS] free_turns
    cdef bit_set[SLOTS] a_alone
    cdef bit_set[SLOTS] b_alone
    cdef counts[SLOTS] a_ranks
    cdef counts matched, in_order
    cdef int prefix = 0
    _match(search, order, free_turns, b_alone)
    _rank_a(search, free_turns, a_alone, &a_ranks[0])
    _count(search, order, a_alone, b_alone, &a_ranks[0], &matched, &in_order)
    while set_any(prefixes[prefix]):
        _keep_best(search, &matched, &in_order, prefixes[prefix] ^ prefixes[prefix + 1], prefix)
        prefix += 1


cdef inline void _match(
    const Search* search, const uint8_t* order, bit_set* free_turns, bit_set* b_alone
) noexcept nogil:
    """Each character of b takes the first free turn of its kind that is near."""
    cdef const OrderTables* tables = search.tables
    cdef const bit_set* rows = &tables.near[0]
    cdef const bit_set* near
    cdef bit_set* free
    cdef bit_set alone, takes
    cdef InB letter
    cdef Py_ssize_t place, i, k, slots = tables.slots
    for k in range(slots):
        free_turns[k] = all_if(True)
    for place in range(search.b.count):
        for i in range(tables.b_starts[order[place]], tables.b_starts[order[place] + 1]):
            letter, alone = tables.in_b[i], all_if(True)
            near = rows + letter.offset * slots + letter.first_slot
            free = free_turns + letter.first_slot
            for k in range(letter.slot_count):
                takes = near[k] & free[k] & alone
                free[k] ^= takes
                alone ^= takes
            b_alone[i] = alone
        rows += part_size(search.b, order[place]) * slots


cdef inline void _rank_a(
    const Search* search, const bit_set* free_turns, bit_set* a_alone, counts* ranks
) noexcept nogil:
    """For each occurrence in a: where it has no partner, and how many before it have one."""
    cdef const OrderTables* tables = search.tables
    cdef const bit_set* turns = &tables.turns[0]
    cdef counts[MAX_PARTS] totals
    cdef counts count
    cdef bit_set alone
    cdef InA letter
    cdef Py_ssize_t part, other, i, k
    for part in range(search.a.count):
        clear(&count)
        for i in range(tables.a_starts[part], tables.a_starts[part + 1]):
            letter, alone = tables.in_a[i], all_if(False)
            for k in range(letter.turn_count):
                alone |= turns[k] & free_turns[letter.first_turn + k]
            turns += letter.turn_count
            a_alone[letter.slot] = alone
            increment(&count, ~alone)
        totals[part] = count
    for part in range(search.a.count):
        clear(&count)
        for other in range(search.a.count):
            if other != part:
                add(&count, &totals[other], search.orders.precedes[other][part])
        for i in range(tables.a_starts[part], tables.a_starts[part + 1]):
            k = tables.in_a[i].slot
            ranks[k] = count
            increment(&count, ~a_alone[k])


cdef inline void _count(
    const Search* search, const uint8_t* order, const bit_set* a_alone, const bit_set* b_alone,
    counts* a_ranks, counts* matched, counts* in_order,
) noexcept nogil:
    """A matched character of b is in order if an equal one of a has the same rank."""
    cdef const OrderTables* tables = search.tables
    cdef counts rank, agreeing
    cdef bit_set misses
    cdef InB letter
    cdef Py_ssize_t place, i, k
    clear(&rank)
    clear(&agreeing)
    for place in range(search.b.count):
        for i in range(tables.b_starts[order[place]], tables.b_starts[order[place] + 1]):
            letter, misses = tables.in_b[i], all_if(True)
            for k in range(letter.first_slot, letter.first_slot + letter.slot_count):
                misses &= differs(&rank, &a_ranks[k]) | a_alone[k]
            increment(&agreeing, ~(misses | b_alone[i]))
            increment(&rank, ~b_alone[i])
    matched[0], in_order[0] = rank, agreeing


cdef inline void _keep_best(
    Search* search, counts* matched, counts* in_order, bit_set among, int prefix
) noexcept nogil:
    cdef bit_set alike
    cdef double jaro
    cdef int most
    among = _may_win(search, matched, in_order, among, prefix)
    while set_any(among):
        alike = among
        most = largest(matched, &alike)
        among ^= alike
        jaro = jaro_similarity(
            most, largest(in_order, &alike), search.a.length, search.b.length, False
        )
        search.best = max(search.best, winkler_boost(jaro, prefix))


cdef inline bit_set _may_win(
    const Search* search, counts* matched, counts* in_order, bit_set among, int prefix
) noexcept nogil:
    """Solves the formulas for the transpositions that each number of matches can afford."""
    if not set_any(among):
        return among
    cdef double unboosted = (search.best - 0.1 * prefix) / (1 - 0.1 * prefix)
    cdef double owed = 3 * min(search.best, max(unboosted, 0.7)) - 1 - 1e-9
    cdef double spare, per_match = 1.0 / search.a.length + 1.0 / search.b.length
    cdef bit_set found = all_if(False), tidiest = among
    cdef int count, need, most_in_order = largest(in_order, &tidiest)
    for count in range(search.tables.shared, 0, -1):
        spare = count * (count * per_match - owed)
        if spare < 0:
            break
        need = max(count - 2 * <int>spare - 1, 0)
        if need <= most_in_order:
            found |= at_least(matched, count) & at_least(in_order, need)
    return found & among
