"""Searches an index for a batch of queries. The caller has checked every array."""

import numpy as np

from cython.parallel cimport prange, threadid
from libc.math cimport isnan
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t, uintptr_t
from libc.string cimport memcmp, memset

from index_align cimport ALIGNED_LEVELS, align, prefetch
from index_key cimport FEATURES, TILE, TILE_BYTES, TILE_WORDS, Alphabet, Key, key_code, make_key
from index_places cimport (
    ANY, Cursor, Entry, Filter, Listed, Places, Tally, best_places, is_spelled,
    list_spellings, mark_keys,
)
from index_scan cimport Candidate, Scan, keep_best, scan_tile, start_scan

ANY_CODE = ANY
SAME_KEY = ALIGNED_LEVELS

cdef enum:
    MAX_GROUP = 256  # queries that share one pass over the tiles
    GROUP_BYTES = 24 << 20  # the most memory that they take on one thread
    TILE_LINES = FEATURES * TILE_BYTES >> 6  # cache lines, of 64 bytes

ctypedef struct Slot:
    # A query of the group in hand.
    Key key
    Scan scan
    Filter filter
    const uint64_t* allowed


cdef class Queries:
    """Names with their filters. A query whose folded text is empty finds nothing."""

    cdef const uint8_t[::1] names, folded
    cdef const int64_t[::1] name_offsets, folded_offsets
    cdef Py_ssize_t count
    cdef bint is_filtered
    cdef const uintptr_t[::1] codes
    cdef const int32_t[:, ::1] wanted
    cdef const double[:, ::1] points, balls
    cdef const int64_t[:, ::1] possible
    cdef const uintptr_t[::1] orders
    cdef const int32_t[::1] entry_keys, entry_points
    cdef object keep

    def __init__(self, names, folded):
        self.names, self.name_offsets = names
        self.folded, self.folded_offsets = folded
        self.count = self.name_offsets.shape[0] - 1

    def restrict(self, entry_keys, codes, wanted, points, entry_points, balls, orders, possible):
        """Adds filters; see Filter. A row of `possible` is an order (or -1), a start and an end.

        `orders` lists the entries by each column's codes, and then by latitude.
        """
        self.is_filtered = True
        self.keep = codes, orders
        self.codes = np.array([each.ctypes.data for each in codes], np.uintp)
        self.orders = np.array([each.ctypes.data for each in orders], np.uintp)
        self.entry_keys, self.wanted, self.possible = entry_keys, wanted, possible
        self.points, self.entry_points, self.balls = points, entry_points, balls

    cdef void get_filter(self, Py_ssize_t q, Filter* filter) noexcept nogil:
        memset(filter, 0, sizeof(Filter))
        if not self.is_filtered or self.possible[q, 0] < 0:
            return
        filter.possible = <const int32_t*>self.orders[self.possible[q, 0]] + self.possible[q, 1]
        filter.possible_count = self.possible[q, 2] - self.possible[q, 1]
        filter.column_count = self.codes.shape[0]
        filter.codes = <const int32_t**>&self.codes[0]
        filter.wanted = &self.wanted[q, 0]
        if not isnan(self.balls[q, 0]):
            filter.points, filter.ball = &self.points[0, 0], &self.balls[q, 0]
            filter.entry_points = &self.entry_points[0]
        filter.first_point = -1
        if self.possible[q, 0] == filter.column_count:
            filter.first_point = self.possible[q, 1]

    cdef bint repeats_filter(self, Py_ssize_t q) noexcept nogil:
        return not (
            memcmp(&self.wanted[q, 0], &self.wanted[q - 1, 0], self.codes.shape[0] * 4)
            or memcmp(&self.balls[q, 0], &self.balls[q - 1, 0], 4 * sizeof(double))
        )

    cdef bint is_named(self, Py_ssize_t q, const Places* places, int32_t spelling) noexcept nogil:
        cdef int64_t start = self.name_offsets[q]
        return is_spelled(places, spelling, &self.names[start], self.name_offsets[q + 1] - start)


cdef class Workspace:
    """Each thread's memory for one call of `Searcher.shortlist`."""

    cdef int group, wanted, size, for_each_place
    cdef uint8_t[:, :, ::1] slots
    cdef uint64_t[:, :, ::1] candidates, allowed
    cdef uint64_t[:, ::1] ranked, spare
    cdef int32_t[:, :, ::1] tally

    def __init__(self, Queries queries, words, wanted, size, for_each_place, threads):
        self.wanted, self.size, self.for_each_place = wanted, size, for_each_place
        room, words = 2 * wanted + TILE + 1, words if queries.is_filtered else 0
        most = max(1, min(MAX_GROUP, GROUP_BYTES // (8 * (room + words))))
        passes = threads * ((queries.count + most * threads - 1) // (most * threads))
        self.group = (queries.count + passes - 1) // passes
        self.slots = np.empty((threads, self.group, sizeof(Slot)), np.uint8)
        self.candidates = np.empty((threads, self.group, room), np.uint64)
        self.allowed = np.empty((threads, self.group, words), np.uint64)
        self.ranked = np.empty((threads, wanted + 1), np.uint64)
        self.tally = np.empty((threads, 2, 4 << size.bit_length()), np.int32)
        self.spare = np.empty((threads, size), np.uint64)


cdef class Searcher:
    cdef const Alphabet* alphabet
    cdef const uint8_t[:, :, ::1] tiles
    cdef const uint8_t[:, ::1] letters
    cdef const uint8_t[::1] sizes
    cdef const uint64_t[::1] codes, every_key
    cdef const int64_t[::1] tile_order
    cdef Places places
    cdef object keep

    def __init__(
        self,
        const uint8_t[::1] alphabet,
        tiles,
        letters,
        sizes,
        codes,
        const int32_t[::1] key_starts,
        const int32_t[::1] spelling_starts,
        const int32_t[:, ::1] entries,
        const uint8_t[::1] names,
        const int64_t[::1] name_offsets,
    ):
        self.keep = alphabet, key_starts, spelling_starts, entries, names, name_offsets
        self.alphabet = <const Alphabet*>&alphabet[0]
        self.tiles, self.letters, self.sizes, self.codes = tiles, letters, sizes, codes
        self.places = Places(
            &key_starts[0], &spelling_starts[0], <Entry*>&entries[0, 0], &names[0], &name_offsets[0]
        )
        is_key = np.zeros(len(sizes), bool)
        is_key[: len(codes)] = True
        self.every_key = np.packbits(is_key, bitorder="little").view(np.uint64)
        # Steps of the golden ratio spread any first few tiles over all the sizes.
        self.tile_order = np.argsort((np.arange(len(tiles)) * 0.6180339887 + 0.5) % 1)

    def shortlist(self, Queries queries, int keys, int size, int for_each_place, int threads):
        """For each query, `size` spellings of its `keys` nearest keys, each with its closeness.

        The query's own key alone has a closeness of SAME_KEY. -1 pads a shorter list.
        Also gives each query's pool, which is the number of entries that pass its filter.
        """
        entries = self.places.spelling_starts[self.places.key_starts[self.codes.shape[0]]]
        result = np.full((queries.count, size, 2), -1, np.int32), np.full(queries.count, entries)
        if not queries.count:
            return result
        cdef int32_t[:, :, ::1] view = result[0]
        cdef int64_t[::1] pools = result[1]
        cdef Listed* chosen = <Listed*>&view[0, 0, 0]
        threads = min(threads, queries.count)
        cdef Workspace work = Workspace(
            queries, self.every_key.shape[0], keys, size, for_each_place, threads
        )
        cdef Py_ssize_t number, groups = (queries.count + work.group - 1) // work.group
        for number in prange(groups, nogil=True, num_threads=threads, schedule="dynamic"):
            self.search_group(queries, work, threadid(), number * work.group, chosen, &pools[0])
        return result

    cdef void search_group(
        self,
        Queries queries,
        Workspace work,
        int thread,
        Py_ssize_t first,
        Listed* chosen,
        int64_t* pools,
    ) noexcept nogil:
        cdef Slot* slots = <Slot*>&work.slots[thread, 0, 0]
        cdef Slot* slot
        cdef Candidate* room
        cdef int i, count = min(<Py_ssize_t>work.group, queries.count - first)
        cdef int64_t start, length
        for i in range(count):
            slot = slots + i
            start = queries.folded_offsets[first + i]
            length = queries.folded_offsets[first + i + 1] - start
            make_key(self.alphabet, &queries.folded[start], length, &slot.key)
            room = <Candidate*>&work.candidates[thread, i, 0]
            start_scan(&slot.scan, &slot.key, room, work.wanted)
            queries.get_filter(first + i, &slot.filter)
            if slot.filter.possible == NULL:
                slot.allowed = &self.every_key[0]
            elif i and queries.repeats_filter(first + i):
                slot.allowed = slots[i - 1].allowed
                pools[first + i] = pools[first + i - 1]
            else:
                slot.allowed = &work.allowed[thread, i, 0]
                pools[first + i] = mark_keys(
                    &slot.filter, &queries.entry_keys[0], <uint64_t*>slot.allowed,
                    self.every_key.shape[0],
                )
        self.scan_tiles(slots, count)
        for i in range(count):
            if slots[i].key.length:
                self.choose(
                    queries, first + i, slots + i, work, thread, chosen + (first + i) * work.size
                )

    cdef void scan_tiles(self, Slot* slots, int count) noexcept nogil:
        cdef Py_ssize_t step, tile, tile_count = self.tiles.shape[0]
        cdef const uint8_t* following
        cdef const uint64_t* allowed
        cdef uint64_t any_allowed
        cdef int i, j
        for step in range(tile_count):
            tile = self.tile_order[step]
            following = &self.tiles[self.tile_order[min(step + 1, tile_count - 1)], 0, 0]
            for i in range(count):
                allowed = slots[i].allowed + tile * TILE_WORDS
                any_allowed = allowed[0]
                if not any_allowed:
                    for j in range(TILE_WORDS):
                        any_allowed |= allowed[j]
                if any_allowed and slots[i].key.length:
                    fetch_ahead(following, &slots[i].scan, i, count)
                    scan_tile(
                        &slots[i].scan, &self.tiles[tile, 0, 0], &self.sizes[tile * TILE],
                        allowed, tile * TILE, <float>(step + 1) / tile_count,
                    )

    cdef Py_ssize_t find_key(self, uint64_t code) noexcept nogil:
        cdef Py_ssize_t middle, low = 0, high = self.codes.shape[0]
        while low < high:
            middle = (low + high) // 2
            if self.codes[middle] == code:
                return middle
            if self.codes[middle] < code:
                low = middle + 1
            else:
                high = middle
        return -1

    cdef void choose(
        self, Queries queries, Py_ssize_t q, Slot* slot, Workspace work, int thread, Listed* chosen
    ) noexcept nogil:
        """Aligns the query's candidates, and lists the spellings of the best."""
        cdef Scan* scan = &slot.scan
        cdef Candidate* ranked = <Candidate*>&work.ranked[thread, 0]
        cdef Tally tally = Tally(
            &work.tally[thread, 0, 0], &work.tally[thread, 1, 0], work.tally.shape[2] - 1, 0
        )
        cdef int64_t start = queries.folded_offsets[q]
        cdef Py_ssize_t own = self.find_key(
            key_code(&slot.key, &queries.folded[start], queries.folded_offsets[q + 1] - start)
        )
        cdef int i, spelling, count = 0, given = 0
        keep_best(scan)
        align(self.alphabet, &slot.key, &self.letters[0, 0], scan.candidates, scan.count)
        # The query's own key and spelling come first, however many others look as good.
        if own >= 0:
            ranked[0], count = Candidate(own, ALIGNED_LEVELS), 1
            for spelling in range(self.places.key_starts[own], self.places.key_starts[own + 1]):
                if given < work.size and queries.is_named(q, &self.places, spelling):
                    chosen[given] = Listed(spelling, ALIGNED_LEVELS)
                    given += 1
        count += sort_candidates(scan.candidates, scan.count, own, ranked + count)
        for i in range(min(count, work.size)):
            prefetch(self.places.key_starts + ranked[i].key)
        for i in range(min(count, work.size)):
            spelling = self.places.key_starts[ranked[i].key]
            prefetch(self.places.spelling_starts + spelling)
        for i in range(min(count, work.size)):
            spelling = self.places.key_starts[ranked[i].key]
            prefetch(self.places.entries + self.places.spelling_starts[spelling])
        list_spellings(
            &self.places, &slot.filter, ranked, count, &tally, work.for_each_place,
            <Listed*>&work.spare[thread, 0], chosen, given, work.size,
        )

    def rank(
        self,
        Queries queries,
        const int32_t[:, ::1] spellings,
        const double[:, ::1] scores,
        int k,
        int threads,
    ):
        """Each query's k best places: entries, spellings, scores, and which are the query itself.

        A spelling whose score is NaN is left out. The padding is -1, or NaN.
        """
        result = [np.full((queries.count, k), fill) for fill in (-1, -1, np.nan, np.uint8(0))]
        cdef int64_t[:, ::1] entries_out = result[0], spellings_out = result[1]
        cdef double[:, ::1] scores_out = result[2]
        cdef uint8_t[:, ::1] is_query_out = result[3]
        cdef int i, count, size = spellings.shape[1]
        cdef uint8_t[:, ::1] room = np.empty((threads, (k + size) * sizeof(Cursor)), np.uint8)
        cdef Cursor* found
        cdef Py_ssize_t q
        for q in prange(
            queries.count, nogil=True, num_threads=threads, schedule="dynamic", chunksize=64,
            use_threads_if=queries.count > 64,
        ):
            found = <Cursor*>&room[threadid(), 0]
            count = self.rank_one(queries, q, &spellings[q, 0], &scores[q, 0], size, found, k)
            for i in range(count):
                entries_out[q, i], spellings_out[q, i] = found[i].entry, found[i].spelling
                scores_out[q, i], is_query_out[q, i] = found[i].score, found[i].is_query
        return result

    cdef int rank_one(
        self,
        Queries queries,
        Py_ssize_t q,
        const int32_t* spellings,
        const double* scores,
        int size,
        Cursor* found,
        int k,
    ) noexcept nogil:
        cdef Cursor* heap = found + k
        cdef Filter filter
        cdef int i, count = 0
        cdef double best = 0
        queries.get_filter(q, &filter)
        for i in range(size):
            if not isnan(scores[i]):
                heap[count] = Cursor(
                    scores[i],
                    queries.is_named(q, &self.places, spellings[i]),
                    spellings[i],
                    self.places.spelling_starts[spellings[i]],
                )
                best = max(best, scores[i])
                count += 1
        # A model may like another name even better than the query itself, which still goes first.
        for i in range(count):
            if heap[i].is_query:
                heap[i].score = best
        return best_places(&self.places, &filter, heap, count, found, k)


cdef inline void fetch_ahead(
    const uint8_t* tile, const Scan* scan, int number, int count
) noexcept nogil:
    """Query `number` of a group fetches its own rows of the tile, or its share of all of them."""
    cdef int i, line
    if count >= 16:
        for line in range(TILE_LINES * number // count, TILE_LINES * (number + 1) // count):
            prefetch(tile + 64 * line)
    else:
        for i in range(scan.row_count):
            for line in range(TILE_BYTES // 64):
                prefetch(tile + scan.rows[i] + 64 * line)


cdef int sort_candidates(
    const Candidate* candidates, int count, Py_ssize_t left_out, Candidate* ranked
) noexcept nogil:
    """A stable counting sort, best first; returns the number written."""
    cdef int starts[ALIGNED_LEVELS + 1]
    cdef int i, level
    memset(starts, 0, sizeof(starts))
    for i in range(count):
        starts[ALIGNED_LEVELS - candidates[i].score] += candidates[i].key != left_out
    for level in range(ALIGNED_LEVELS):
        starts[level + 1] += starts[level]
    for i in range(count):
        if candidates[i].key != left_out:
            level = ALIGNED_LEVELS - 1 - candidates[i].score
            ranked[starts[level]] = candidates[i]
            starts[level] += 1
    return starts[ALIGNED_LEVELS]
