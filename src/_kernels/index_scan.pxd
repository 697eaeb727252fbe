"""The first stage of a search: the keys that share the most features with a query.

A tile holds one bit for each feature and key. Adding the query's rows of bits, with logic
operations for adders, counts the shared features of a whole vector's worth of keys at once.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from index_key cimport MAX_FEATURES, TILE, TILE_BYTES, TILE_WORDS, Key

cdef extern from "lanes.h" nogil:
    ctypedef uint8_t byte_lanes
    enum: VECTOR_BYTES
    byte_lanes bytes_of(uint8_t x)
    int trailing_zeros "__builtin_ctzll"(uint64_t word)

cdef enum:
    LEVELS = 256  # of a candidate's score
    PLANES = 8  # bits of a counter
    SIZE_SHARE = 6  # sixteenths of a score's denominator that the key's size makes up
    SAFETY = 24  # candidates kept beyond what the tiles seen so far call for

ctypedef struct Candidate:
    uint32_t key
    int32_t score

ctypedef struct Scan:
    # One query's progress through the tiles.
    uint32_t rows[MAX_FEATURES + 1]  # byte offsets in a tile, padded to a multiple of four
    int row_count
    int size
    uint32_t scale[MAX_FEATURES + 1]  # by a key's size: shared features * scale >> 16 is its score
    int bar  # the least score still worth keeping
    int passing  # candidates at or above the bar
    int histogram[LEVELS]
    Candidate* candidates
    int count
    int wanted  # `candidates` has room for twice this and a tile more


cdef inline void start_scan(Scan* scan, const Key* key, Candidate* room, int wanted) noexcept nogil:
    cdef int i
    scan.size = key.size
    scan.row_count = (key.size + 3) & ~3
    for i in range(scan.row_count):
        scan.rows[i] = key.features[i] * TILE_BYTES if i < key.size else 0
    for i in range(MAX_FEATURES + 1):
        scan.scale[i] = ((LEVELS - 1) << 20) // ((16 - SIZE_SHARE) * key.size + SIZE_SHARE * i + 1)
    memset(scan.histogram, 0, sizeof(scan.histogram))
    scan.bar = scan.passing = scan.count = 0
    scan.candidates = room
    scan.wanted = wanted


cdef inline byte_lanes add_two(byte_lanes* plane, byte_lanes x, byte_lanes y) noexcept nogil:
    """A full adder for each bit: adds x and y to the plane, and returns the carry."""
    cdef byte_lanes odd = x ^ y
    cdef byte_lanes carry = (x & y) | (odd & plane[0])
    plane[0] ^= odd
    return carry


cdef inline byte_lanes add_one(byte_lanes* plane, byte_lanes x) noexcept nogil:
    cdef byte_lanes carry = plane[0] & x
    plane[0] ^= x
    return carry


cdef inline byte_lanes add_four(
    byte_lanes* planes, const uint8_t* bits, const uint32_t* rows
) noexcept nogil:
    """Adds four rows to the two lowest planes, and returns the carry into the third."""
    cdef byte_lanes first = add_two(
        planes, (<const byte_lanes*>(bits + rows[0]))[0], (<const byte_lanes*>(bits + rows[1]))[0]
    )
    cdef byte_lanes second = add_two(
        planes, (<const byte_lanes*>(bits + rows[2]))[0], (<const byte_lanes*>(bits + rows[3]))[0]
    )
    return add_two(planes + 1, first, second)


cdef inline void count_shared(
    const Scan* scan, const uint8_t* tile, int start, int depth, uint64_t* counters
) noexcept nogil:
    """Writes start + shared features for each key of the tile, as `depth` planes of bits."""
    cdef byte_lanes initial[PLANES]
    cdef byte_lanes planes[PLANES]
    cdef byte_lanes carry
    cdef int part, p, row
    for p in range(depth):
        initial[p] = bytes_of(-((start >> p) & 1))
    for part in range(TILE_BYTES // VECTOR_BYTES):
        for p in range(depth):
            planes[p] = initial[p]
        row = 0
        while row < scan.row_count:
            carry = add_four(planes, tile, scan.rows + row)
            if row + 4 < scan.row_count:
                carry = add_two(planes + 2, carry, add_four(planes, tile, scan.rows + row + 4))
            else:
                carry = add_one(planes + 2, carry)
            for p in range(3, depth):
                carry = add_one(planes + p, carry)
            row += 8
        for p in range(depth):
            (<byte_lanes*>(counters + p * TILE_WORDS))[part] = planes[p]
        tile += VECTOR_BYTES


cdef inline void raise_bar(Scan* scan, int keep) noexcept nogil:
    while scan.passing - scan.histogram[scan.bar] >= keep:
        scan.passing -= scan.histogram[scan.bar]
        scan.bar += 1


cdef inline void keep_best(Scan* scan) noexcept nogil:
    """Cuts the candidates down to the wanted number; among equals the earliest stay."""
    raise_bar(scan, scan.wanted)
    cdef int excess = max(0, scan.passing - scan.wanted)
    scan.passing -= excess
    scan.histogram[scan.bar] -= excess
    cdef int ties = scan.histogram[scan.bar], kept = 0, i
    cdef bint tied
    for i in range(scan.count):
        tied = scan.candidates[i].score == scan.bar
        scan.candidates[kept] = scan.candidates[i]
        kept += (scan.candidates[i].score > scan.bar) | (tied & (ties > 0))
        ties -= tied
    scan.count = kept


cdef inline void collect(
    Scan* scan,
    const uint8_t* tile,
    const uint8_t* sizes,
    const uint64_t* allowed,
    uint32_t first_key,
    int needed,
    int depth,
) noexcept nogil:
    # Counters start so that the top plane comes on at `needed`, and the rest hold the surplus.
    cdef uint64_t counters[PLANES * TILE_WORDS]
    count_shared(scan, tile, (1 << (depth - 1)) - needed, depth, counters)
    cdef uint64_t* hits = counters + (depth - 1) * TILE_WORDS
    cdef uint64_t busy = 0
    cdef int word, bit, p, shared, score, position
    for word in range(TILE_WORDS):
        hits[word] &= allowed[word]
        busy |= <uint64_t>(hits[word] != 0) << word
    while busy:
        word = trailing_zeros(busy)
        bit = trailing_zeros(hits[word])
        hits[word] &= hits[word] - 1
        busy ^= <uint64_t>(hits[word] == 0) << word
        shared = needed
        for p in range(depth - 1):
            shared += ((counters[p * TILE_WORDS + word] >> bit) & 1) << p
        position = word * 64 + bit
        score = min(<int>(<uint64_t>shared * scan.scale[sizes[position] & 127] >> 16), LEVELS - 1)
        scan.candidates[scan.count] = Candidate(first_key + position, score)
        scan.count += score >= scan.bar
        scan.passing += score >= scan.bar
        scan.histogram[score] += score >= scan.bar


cdef inline void scan_tile(
    Scan* scan,
    const uint8_t* tile,
    const uint8_t* sizes,
    const uint64_t* allowed,
    uint32_t first_key,
    float progress,
) noexcept nogil:
    """Adds the tile's allowed keys that reach the bar. `progress` is the share of tiles seen."""
    # Keys are sorted by size, so the tile's first needs the fewest shared features.
    cdef uint32_t scale = scan.scale[sizes[0] & 127]
    cdef int needed = ((scan.bar << 16) + scale - 1) // scale
    if needed > min(scan.size, sizes[TILE - 1]):
        return
    # A constant depth lets the compiler keep the planes in registers.
    if scan.size < 32:
        collect(scan, tile, sizes, allowed, first_key, needed, 6)
    else:
        collect(scan, tile, sizes, allowed, first_key, needed, PLANES)
    # Tiles come in scattered order, so those seen are a sample that foretells the final bar.
    raise_bar(scan, min(scan.wanted, <int>(scan.wanted * progress) + SAFETY))
    if scan.count > 2 * scan.wanted:
        keep_best(scan)
