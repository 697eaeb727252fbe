"""From keys to places: filters, the shortlist that gets scored, and the final ranking.

A key (a folded name) has spellings (names as written), and a spelling has entries (rows of the
gazetteer). Both lists are in order of precedence, which is by falling weight and then by row.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from index_scan cimport Candidate

cdef enum:
    ANY = -2  # in place of a filter's code

ctypedef struct Entry:
    int32_t place
    int32_t precedence  # the lowest goes first

ctypedef struct Places:
    const int32_t* key_starts  # into the spellings
    const int32_t* spelling_starts  # into the entries
    const Entry* entries
    const uint8_t* names  # the spellings in UTF-8
    const int64_t* name_offsets

ctypedef struct Filter:
    # The conditions of one query.
    int column_count
    const int32_t** codes  # for each column, the code of each entry's value
    const int32_t* wanted  # for each column
    const double* points  # on the unit sphere, from south to north; or NULL
    const int32_t* entry_points
    const double* ball  # a centre, and the square of the chord that reaches the limit
    const int32_t* possible  # entries, among them all that pass; NULL if there is no condition
    int64_t possible_count
    int64_t first_point  # if `possible` is a band of latitude, where it starts; otherwise -1

ctypedef struct Tally:
    # How many shortlisted spellings each place has: open addressing on place + 1.
    int32_t* places
    int32_t* counts
    uint32_t mask
    int used

ctypedef struct Listed:
    int32_t spelling
    int32_t closeness  # its key's score from the alignment

ctypedef struct Cursor:
    # A scored spelling, and its next entry.
    double score
    int32_t is_query
    int32_t spelling
    int32_t entry


cdef inline bint has_values(const Filter* filter, int64_t entry) noexcept nogil:
    cdef int i
    for i in range(filter.column_count):
        if filter.wanted[i] != ANY and filter.wanted[i] != filter.codes[i][entry]:
            return False
    return True


cdef inline bint is_near(const Filter* filter, int64_t point) noexcept nogil:
    cdef int i
    cdef double gap, chord = 0
    for i in range(3):
        gap = filter.points[3 * point + i] - filter.ball[i]
        chord += gap * gap
    return chord <= filter.ball[3]


cdef inline bint passes(const Filter* filter, int64_t entry) noexcept nogil:
    return has_values(filter, entry) and (
        filter.points == NULL or is_near(filter, filter.entry_points[entry])
    )


cdef inline int64_t mark_keys(
    const Filter* filter, const int32_t* entry_keys, uint64_t* allowed, size_t words
) noexcept nogil:
    """Sets the bit of each key that has an entry that passes; returns the entries' number."""
    cdef int32_t keys[256]
    cdef int64_t i, start = 0, total = 0
    cdef int count
    cdef bint does_pass
    memset(allowed, 0, words * sizeof(uint64_t))
    while start < filter.possible_count:
        count = 0
        for i in range(start, min(start + 256, filter.possible_count)):
            if filter.first_point < 0:
                does_pass = passes(filter, filter.possible[i])
            else:
                does_pass = is_near(filter, filter.first_point + i)
                does_pass = does_pass and has_values(filter, filter.possible[i])
            if does_pass:
                keys[count] = filter.possible[i]
                count += 1
        # In a loop of their own, these scattered reads overlap.
        for i in range(count):
            keys[i] = entry_keys[keys[i]]
        for i in range(count):
            allowed[keys[i] >> 6] |= <uint64_t>1 << (keys[i] & 63)
        total += count
        start += 256
    return total


cdef inline uint8_t lower(uint8_t byte) noexcept nogil:
    return byte + 32 * (c"A" <= byte <= c"Z")


cdef inline bint is_spelled(
    const Places* places, int32_t spelling, const uint8_t* name, int64_t length
) noexcept nogil:
    """Whether the spelling is this name, but for the case of ASCII letters."""
    cdef int64_t i, start = places.name_offsets[spelling]
    if places.name_offsets[spelling + 1] - start != length:
        return False
    for i in range(length):
        if lower(places.names[start + i]) != lower(name[i]):
            return False
    return True


cdef inline int count_place(Tally* tally, int32_t place) noexcept nogil:
    """Adds one to the place's count and returns it. Once half full, it takes no new places."""
    cdef uint32_t slot = (<uint32_t>place * 0x9E3779B1U >> 12) & tally.mask
    while tally.places[slot] and tally.places[slot] != place + 1:
        slot = (slot + 1) & tally.mask
    if not tally.places[slot]:
        if <uint32_t>tally.used > tally.mask >> 1:
            return 1
        tally.places[slot], tally.counts[slot] = place + 1, 0
        tally.used += 1
    tally.counts[slot] += 1
    return tally.counts[slot]


cdef inline int least_count(
    const Places* places, const Filter* filter, int32_t spelling, Tally* tally
) noexcept nogil:
    """Counts the spelling for its places, up to the first new one. 0 if none passes."""
    cdef int entry, count, least = 0
    for entry in range(places.spelling_starts[spelling], places.spelling_starts[spelling + 1]):
        if passes(filter, entry):
            count = count_place(tally, places.entries[entry].place)
            least = min(least, count) if least else count
            if least == 1:
                break
    return least


cdef inline int list_spellings(
    const Places* places,
    const Filter* filter,
    const Candidate* candidates,
    int candidate_count,
    Tally* tally,
    int for_each_place,
    Listed* spare,
    Listed* chosen,
    int count,
    int size,
) noexcept nogil:
    """Fills `chosen`, which already holds `count` spellings, up to `size`; returns its length.

    A large city has dozens of similar names, so those past `for_each_place` wait until last.
    """
    cdef int i, j, spelling, least, given = count, spare_count = 0
    cdef uint32_t key
    memset(tally.places, 0, (tally.mask + 1) * sizeof(int32_t))
    tally.used = 0
    for i in range(candidate_count):
        key = candidates[i].key
        for spelling in range(places.key_starts[key], places.key_starts[key + 1]):
            if count == size:
                return count
            least = least_count(places, filter, spelling, tally)
            for j in range(given):
                least *= chosen[j].spelling != spelling
            if 0 < least <= for_each_place:
                chosen[count] = Listed(spelling, candidates[i].score)
                count += 1
            elif least and spare_count < size:
                spare[spare_count] = Listed(spelling, candidates[i].score)
                spare_count += 1
    for i in range(min(spare_count, size - count)):
        chosen[count] = spare[i]
        count += 1
    return count


cdef inline bint goes_before(const Places* places, const Cursor* x, const Cursor* y) noexcept nogil:
    if x.is_query != y.is_query:
        return x.is_query
    if x.score != y.score:
        return x.score > y.score
    return places.entries[x.entry].precedence < places.entries[y.entry].precedence


cdef inline bint is_listed(
    const Places* places, const Cursor* found, int count, int32_t entry
) noexcept nogil:
    cdef int i
    for i in range(count):
        if places.entries[found[i].entry].place == places.entries[entry].place:
            return True
    return False


cdef inline void sift_down(const Places* places, Cursor* heap, int size, int at) noexcept nogil:
    cdef int child = 2 * at + 1
    while child < size:
        child += child + 1 < size and goes_before(places, heap + child + 1, heap + child)
        if not goes_before(places, heap + child, heap + at):
            break
        heap[at], heap[child] = heap[child], heap[at]
        at, child = child, 2 * child + 1


cdef inline int best_places(
    const Places* places, const Filter* filter, Cursor* heap, int size, Cursor* found, int k
) noexcept nogil:
    """Merges the spellings' entries into at most k distinct places; returns their number."""
    cdef int i, count = 0
    for i in range(size // 2 - 1, -1, -1):
        sift_down(places, heap, size, i)
    while size and count < k:
        if passes(filter, heap.entry) and not is_listed(places, found, count, heap.entry):
            found[count] = heap[0]
            count += 1
        heap.entry += 1
        if heap.entry == places.spelling_starts[heap.spelling + 1]:
            size -= 1
            heap[0] = heap[size]
        sift_down(places, heap, size, 0)
    return count
