"""Where the characters that two names share can stand, in every order of a's parts.

The occurrences in a of one character have adjacent slots. Slots are used in two ways: by
occurrence, as in the first order, and by turn, where the first slot is whichever occurrence comes
first in an order, as Jaro takes them.
"""

from libc.stdint cimport int16_t, int32_t, uint64_t
from libc.string cimport memset
from orders cimport MAX_PARTS, SUBSETS, Orders, Parts, part_size
from set_counts cimport all_if, bit_set
from words cimport lowest_index

cdef enum:
    SLOTS = 256  # a name and its last space must fit

ctypedef struct Character:
    int16_t slot  # its first
    int16_t in_a
    int16_t in_b
    int16_t seen

ctypedef struct InA:  # an occurrence in a
    int16_t offset  # in its part
    int16_t slot
    int16_t first_turn  # the slots that it can take by turn
    int16_t turn_count

ctypedef struct InB:
    int16_t offset
    int16_t first_slot  # of its character
    int16_t slot_count

ctypedef struct OrderTables:
    int slots
    int shared  # the most characters that can match
    int a_starts[MAX_PARTS + 1]  # of each part in `in_a`
    int b_starts[MAX_PARTS + 1]
    InA in_a[SLOTS]
    InB in_b[SLOTS]
    # Sets of a's orders.
    bit_set turns[SLOTS * SLOTS]  # for each of `in_a` and each of its turns, where it has that turn
    bit_set at[SLOTS * SLOTS]  # [position * slots + turn]: where the turn has that position
    bit_set near[SLOTS * SLOTS]  # likewise, where it is in Jaro's window around that position of b


cdef inline void fill_order_tables(
    OrderTables* tables, const Orders* orders, const Parts* a, const Parts* b, int32_t* number_of
) noexcept nogil:
    """`number_of` has a place for each code point, zero before and after."""
    cdef Character[SLOTS] characters  # number 0 is for those that b lacks
    cdef uint64_t[SLOTS] in_parts  # for each, a byte for its count in each part of a
    cdef int16_t[SLOTS] a_numbers
    cdef int16_t[SLOTS] b_numbers
    cdef int i, part, number, last = b.length
    memset(characters, 0, (last + 1) * sizeof(Character))
    memset(in_parts, 0, (last + 1) * sizeof(uint64_t))
    for i in range(last):
        number_of[b.chars[i]] = i + 1
    for i in range(last):
        b_numbers[i] = number = number_of[b.chars[i]]
        characters[number].in_b += 1
    b_numbers[last] = number_of[32]
    for part in range(a.count):
        for i in range(a.starts[part], a.starts[part + 1]):
            a_numbers[i] = number = number_of[a.chars[i]]
            characters[number].in_a += 1
            in_parts[number] += <uint64_t>1 << 8 * part
    for i in range(last):
        number_of[b.chars[i]] = 0

    tables.slots = tables.shared = 0
    for number in range(1, last + 1):
        characters[number].slot = tables.slots
        tables.slots += characters[number].in_a
        i = characters[number].in_a - (number == b_numbers[last])  # the last space is dropped
        tables.shared += min(i, characters[number].in_b)
    characters[0].in_a = 0
    _list_b(tables, b, b_numbers, characters)
    _place_a(tables, orders, a, a_numbers, characters, in_parts)
    _slide_window(tables, a.length, b.length)


cdef inline void _list_b(
    OrderTables* tables, const Parts* b, const int16_t* numbers, const Character* characters
) noexcept nogil:
    cdef Character character
    cdef int part, offset, count = 0
    for part in range(b.count):
        tables.b_starts[part] = count
        for offset in range(part_size(b, part)):
            character = characters[numbers[b.starts[part] + offset]]
            tables.in_b[count] = InB(offset, character.slot, character.in_a)
            count += character.in_a > 0
    tables.b_starts[b.count] = count


cdef inline int _sum_of_bytes(uint64_t x) noexcept nogil:
    return x * 0x0101010101010101ULL >> 56


cdef inline void _place_a(
    OrderTables* tables, const Orders* orders, const Parts* a, const int16_t* numbers,
    Character* characters, const uint64_t* in_parts,
) noexcept nogil:
    """What stands before a part fixes the position and the turn of each of its characters."""
    cdef int[SUBSETS] sizes
    cdef uint64_t[SUBSETS] masks  # a byte for each part
    cdef uint64_t counts
    cdef Character* character
    cdef bit_set* turns = tables.turns
    cdef bit_set* at
    cdef InA found
    cdef int part, offset, number, subset, others, earlier, count = 0, slots = tables.slots
    sizes[0] = masks[0] = 0
    for subset in range(1, 1 << a.count):
        part = lowest_index(subset)
        sizes[subset] = sizes[subset & (subset - 1)] + part_size(a, part) * slots
        masks[subset] = masks[subset & (subset - 1)] | 0xFFULL << 8 * part
    memset(tables.at, 0, (a.length + 1) * slots * sizeof(bit_set))
    for part in range(a.count):
        tables.a_starts[part] = count
        others = (1 << a.count) - 1 - (1 << part)
        for offset in range(part_size(a, part)):
            number = numbers[a.starts[part] + offset]
            if not number:
                continue
            character, counts = &characters[number], in_parts[number]
            found.offset, found.slot = offset, character.slot + character.seen
            found.first_turn = found.slot - _sum_of_bytes(counts & masks[(1 << part) - 1])
            found.turn_count = _sum_of_bytes(counts & masks[others]) + 1
            tables.in_a[count] = found
            count += 1
            character.seen += 1
            for earlier in range(found.turn_count):
                turns[earlier] = all_if(False)
            at, subset = &tables.at[offset * slots + found.first_turn], others
            while True:
                earlier = _sum_of_bytes(counts & masks[subset])
                turns[earlier] |= orders.follows[part][subset]
                at[sizes[subset] + earlier] |= orders.follows[part][subset]
                if not subset:
                    break
                subset = (subset - 1) & others
            turns += found.turn_count
    tables.a_starts[a.count] = count


cdef inline void _slide_window(OrderTables* tables, int a_length, int b_length) noexcept nogil:
    cdef int reach = max(max(a_length, b_length) // 2 - 1, 0)
    cdef Py_ssize_t j, k, slots = tables.slots
    cdef bit_set* row = tables.near
    # No turn is at a's last space, nor near b's.
    cdef bit_set* nowhere = &tables.at[a_length * slots]
    cdef const bit_set* enters
    cdef const bit_set* leaves
    memset(nowhere, 0, slots * sizeof(bit_set))
    memset(row, 0, slots * sizeof(bit_set))
    for j in range(min(reach + 1, a_length)):
        for k in range(slots):
            row[k] |= tables.at[j * slots + k]
    for j in range(1, b_length):
        enters = &tables.at[min(j + reach, a_length) * slots]
        leaves = &tables.at[min(j - reach - 1, a_length) * slots] if j > reach else nowhere
        for k in range(slots):
            row[slots + k] = row[k] ^ enters[k] ^ leaves[k]
        row += slots
    memset(row + slots, 0, slots * sizeof(bit_set))
