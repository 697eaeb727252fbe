"""The loops that build an index. Texts are bytes with int64 offsets, as in Arrow."""

import numpy as np

from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_DecodeUTF8
from cython.parallel cimport prange
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from index_align cimport prefetch
from index_key cimport (
    FEATURES, KEY_LETTERS, TILE, TILE_BYTES, WORD_SLOTS, Alphabet, Key, find_features, hash_bytes,
    key_code, make_key, word_end, word_slot,
)

cdef enum:
    AHEAD = 16  # rows, to hide the wait for memory

ALPHABET_BYTES = sizeof(Alphabet)
LETTERS_IN_KEY = KEY_LETTERS
KEYS_IN_TILE = TILE
TILE_SHAPE = (FEATURES, TILE_BYTES)


def encode(list names):
    """The names end to end in UTF-8, and their offsets. None is empty."""
    offsets = np.zeros(len(names) + 1, np.int64)
    cdef int64_t[::1] ends = offsets[1:]
    cdef bytearray data = bytearray()
    cdef Py_ssize_t row
    for row in range(ends.shape[0]):
        if names[row] is not None:
            data += PyUnicode_AsEncodedString(names[row], "utf-8", "surrogatepass")
        ends[row] = len(data)
    return np.frombuffer(data, np.uint8), offsets


def decode(const uint8_t[::1] data, const int64_t[::1] offsets, const int64_t[::1] rows):
    """Those rows' texts as a list, with None for a negative row."""
    cdef int64_t row
    return [
        None if row < 0 else PyUnicode_DecodeUTF8(
            <const char*>&data[offsets[row]], offsets[row + 1] - offsets[row], "surrogatepass"
        )
        for row in rows
    ]


def gather(const uint8_t[::1] data, const int64_t[::1] offsets, const int64_t[::1] rows):
    """Those rows' texts end to end, and their offsets."""
    cdef Py_ssize_t i, count = rows.shape[0]
    new_offsets = np.zeros(count + 1, np.int64)
    cdef int64_t[::1] starts = new_offsets, sources = np.empty(count, np.int64)
    with nogil:
        for i in range(count):
            prefetch(&offsets[rows[min(i + AHEAD, count - 1)]])
            sources[i] = offsets[rows[i]]
            starts[i + 1] = starts[i] + offsets[rows[i] + 1] - sources[i]
    new_data = np.empty(starts[count], np.uint8)
    cdef uint8_t[::1] out = new_data
    with nogil:
        for i in range(count):
            prefetch(&data[sources[min(i + AHEAD, count - 1)]])
            memcpy(&out[starts[i]], &data[sources[i]], starts[i + 1] - starts[i])
    return new_data, new_offsets


def hashes(const uint8_t[::1] data, const int64_t[::1] offsets, int threads):
    result = np.empty(offsets.shape[0] - 1, np.uint64)
    cdef uint64_t[::1] out = result
    cdef Py_ssize_t i
    for i in prange(out.shape[0], nogil=True, num_threads=threads, schedule="static"):
        out[i] = hash_bytes(&data[offsets[i]], offsets[i + 1] - offsets[i], -1)
    return result


def count_words(const uint8_t[::1] data, const int64_t[::1] offsets):
    """How often each slot of the word table occurs in the texts of several words."""
    result = np.zeros(WORD_SLOTS, np.uint32)
    cdef uint32_t[::1] counts = result
    cdef const uint8_t* text
    cdef int64_t i, start, end, length
    with nogil:
        for i in range(offsets.shape[0] - 1):
            text = &data[offsets[i]]
            length = offsets[i + 1] - offsets[i]
            start = 0
            while start < length:
                end = word_end(text, start, length)
                counts[word_slot(text, start, end)] += end - start < length
                start = end + 1
    return result


cdef inline uint64_t code_of(
    const Alphabet* alphabet, const uint8_t* data, const int64_t* span
) noexcept nogil:
    cdef Key key
    memset(&key, 0, sizeof(Key))
    find_features(alphabet, data + span[0], span[1] - span[0], &key)
    return key_code(&key, data + span[0], span[1] - span[0])


def codes(
    const uint8_t[::1] alphabet, const uint8_t[::1] data, const int64_t[::1] offsets, int threads
):
    """The code of each folded text's key."""
    result = np.empty(offsets.shape[0] - 1, np.uint64)
    cdef uint64_t[::1] out = result
    cdef Py_ssize_t i
    for i in prange(out.shape[0], nogil=True, num_threads=threads, schedule="static"):
        out[i] = code_of(<const Alphabet*>&alphabet[0], &data[0], &offsets[i])
    return result


cdef inline void store_key(
    const Alphabet* alphabet,
    const uint8_t* data,
    const int64_t* span,
    int position,
    uint8_t* tile,
    uint8_t* letters,
) noexcept nogil:
    cdef Key key
    cdef int i
    make_key(alphabet, data + span[0], span[1] - span[0], &key)
    memcpy(letters, key.letters, KEY_LETTERS)
    for i in range(key.size):
        tile[key.features[i] * TILE_BYTES + (position >> 3)] |= 1 << (position & 7)


def fill_tiles(
    const uint8_t[::1] alphabet,
    const uint8_t[::1] data,
    const int64_t[::1] offsets,
    uint8_t[:, :, ::1] tiles,
    uint8_t[:, ::1] letters,
    int threads,
):
    """Writes the key of text i to position i of the zeroed tiles and letters."""
    cdef Py_ssize_t tile, i
    for tile in prange(tiles.shape[0], nogil=True, num_threads=threads, schedule="dynamic"):
        for i in range(tile * TILE, min(letters.shape[0], (tile + 1) * TILE)):
            store_key(
                <const Alphabet*>&alphabet[0],
                &data[0],
                &offsets[i],
                i % TILE,
                &tiles[tile, 0, 0],
                &letters[i, 0],
            )
