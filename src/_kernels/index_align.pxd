"""The second stage of a search: a weighted alignment of letters, one candidate in each lane."""

from libc.stdint cimport uint8_t
from libc.string cimport memset

from index_key cimport KEY_LETTERS, Alphabet, Key
from index_scan cimport LEVELS, Candidate

cdef extern from "lanes.h" nogil:
    ctypedef uint8_t byte_lanes
    enum: VECTOR_BYTES
    byte_lanes bytes_of(uint8_t x)
    byte_lanes bytes_max(byte_lanes x, byte_lanes y)
    byte_lanes bytes_min(byte_lanes x, byte_lanes y)
    byte_lanes bytes_lookup(const uint8_t* table, byte_lanes index)
    void prefetch "__builtin_prefetch"(const void* address)

cdef enum:
    ALIGNED_LEVELS = 4 * LEVELS

ctypedef struct Profile:
    # What each letter of a query gains against each symbol.
    uint8_t gains[KEY_LETTERS][32]
    int length
    int mass  # the sum of its weights


cdef inline void make_profile(
    const Alphabet* alphabet, const Key* query, Profile* profile
) noexcept nogil:
    cdef int i, symbol
    cdef uint8_t weight
    profile.length, profile.mass = query.length, 0
    for i in range(query.length):
        weight = query.letters[i] >> 5
        profile.mass += weight
        for symbol in range(32):
            profile.gains[i][symbol] = min(alphabet.gain[query.letters[i] & 31][symbol], weight)


cdef inline int transpose(
    const uint8_t* letters, const Candidate* candidates, int count, byte_lanes* columns
) noexcept nogil:
    """Puts letter j of each candidate in its lane of columns[j]; returns the greatest length."""
    cdef const uint8_t* key
    cdef int lane, j, length = 0
    memset(columns, 0, KEY_LETTERS * VECTOR_BYTES)
    for lane in range(count):
        key = letters + <size_t>candidates[lane].key * KEY_LETTERS
        while length < KEY_LETTERS and key[length]:
            length += 1
        for j in range(length):
            (<uint8_t*>&columns[j])[lane] = key[j]
    return length


cdef inline void align_lanes(
    const Profile* query, const uint8_t* letters, Candidate* candidates, int count
) noexcept nogil:
    """The heaviest common subsequence, in which similar letters earn part of their weight."""
    cdef byte_lanes columns[KEY_LETTERS]
    cdef byte_lanes best[KEY_LETTERS]  # by the last letter of the query that may be used
    cdef byte_lanes symbols, weights, diagonal, gain, total = bytes_of(0), mass = bytes_of(0)
    cdef int lane, i, j
    for i in range(query.length):
        best[i] = total
    for j in range(transpose(letters, candidates, count, columns)):
        symbols = columns[j] & bytes_of(31)
        weights = columns[j] >> 5
        mass += weights
        diagonal = total = bytes_of(0)
        for i in range(query.length):
            gain = diagonal + bytes_min(bytes_lookup(query.gains[i], symbols), weights)
            diagonal = best[i]
            total = bytes_max(total, bytes_max(diagonal, gain))
            best[i] = total
    # A quarter of the result is the first stage's score, which forgives a change of word order.
    for lane in range(count):
        candidates[lane].score += (
            6 * LEVELS * (<uint8_t*>&total)[lane] // (query.mass + (<uint8_t*>&mass)[lane] + 1)
        )


cdef inline void align(
    const Alphabet* alphabet,
    const Key* query,
    const uint8_t* letters,
    Candidate* candidates,
    int count,
) noexcept nogil:
    """Replaces each candidate's score by a better one, below ALIGNED_LEVELS."""
    cdef Profile profile
    cdef int start = 0, i
    make_profile(alphabet, query, &profile)
    while start < count:
        for i in range(start + VECTOR_BYTES, min(count, start + 2 * VECTOR_BYTES)):
            prefetch(letters + <size_t>candidates[i].key * KEY_LETTERS)
        align_lanes(&profile, letters, candidates + start, min(VECTOR_BYTES, count - start))
        start += VECTOR_BYTES
