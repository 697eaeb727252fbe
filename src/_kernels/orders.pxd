"""The orders in which the parts of a name can stand. A part is a token and the space after it."""

from libc.stdint cimport int32_t, uint8_t
from set_counts cimport bit_set, set_with
from stage cimport char_t
from token_order cimport join
from tokens cimport Name, append

cdef enum:
    MAX_PARTS = 5  # the fifth and later tokens count as one
    MAX_ORDERS = 120
    SUBSETS = 1 << MAX_PARTS

ctypedef struct Orders:
    uint8_t parts[MAX_ORDERS][MAX_PARTS]  # the first n! orders move only the first n parts
    # Sets of orders.
    bit_set of_first[MAX_PARTS + 1]  # those n! orders
    bit_set precedes[MAX_PARTS][MAX_PARTS]  # where the one part stands before the other
    bit_set follows[MAX_PARTS][SUBSETS]  # where just this subset of parts stands before the part

ctypedef struct Parts:
    const char_t* chars  # in the first order
    int length  # without the last space
    int count
    int orders
    int32_t starts[MAX_PARTS + 1]


cdef inline void list_orders(Orders* orders) noexcept nogil:
    """`orders` must be zeroed."""
    cdef int parts, place, order, k, known = 1
    for k in range(MAX_PARTS):
        orders.parts[0][k] = k
    for parts in range(1, MAX_PARTS):
        for place in range(parts):
            for order in range(known):
                for k in range(MAX_PARTS):
                    orders.parts[(place + 1) * known + order][k] = _swapped(
                        orders.parts[order][k], place, parts
                    )
        known *= parts + 1
    for order in range(MAX_ORDERS):
        _add_to_sets(orders, order)


cdef inline int _swapped(int part, int x, int y) noexcept nogil:
    return y if part == x else x if part == y else part


cdef inline void _add_to_sets(Orders* orders, int order) noexcept nogil:
    cdef bit_set member = set_with(order)
    cdef int place, earlier, part, subset = 0, factorial = 1
    for place in range(MAX_PARTS):
        part = orders.parts[order][place]
        orders.follows[part][subset] |= member
        subset |= 1 << part
        for earlier in range(place):
            orders.precedes[orders.parts[order][earlier]][part] |= member
        factorial *= place + 1
        if order < factorial:
            orders.of_first[place + 1] |= member


cdef inline int part_size(const Parts* parts, int part) noexcept nogil:
    return parts.starts[part + 1] - parts.starts[part]


cdef inline char_t* find_parts(Name name, Parts* parts, char_t* free) noexcept nogil:
    """Joins the tokens at `free`, if there are several, and gives what is free after that."""
    cdef int k
    parts.count, parts.orders = min(name.count, MAX_PARTS), 1
    parts.chars, parts.length = name.tokens[0].chars, name.tokens[0].length
    parts.starts[0] = 0
    if name.count > 1:
        parts.chars, parts.length = free, join(name, free).length
        free += parts.length + 17  # clear of what `append` reads from it
        for k in range(1, parts.count):
            parts.orders *= k + 1
            parts.starts[k] = parts.starts[k - 1] + name.tokens[k - 1].length + 1
    parts.starts[parts.count] = parts.length + 1
    return free


cdef inline char_t* write_orders(
    const Orders* orders, const Parts* parts, const char_t** texts, char_t* free
) noexcept nogil:
    """Sets a text for each order, and gives what is free after them."""
    cdef int order, k, part
    texts[0] = parts.chars
    for order in range(1, parts.orders):
        texts[order] = free
        for k in range(parts.count):
            part = orders.parts[order][k]
            free = append(free, parts.chars + parts.starts[part], part_size(parts, part))
    return free
