"""A folded name as the index sees it: a set of features, and a short string of weighted letters.

Saved indexes hold the result, so a change here needs a new index format version.
"""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

cdef enum:
    KEY_LETTERS = 32  # letters kept for alignment; each byte is weight << 5 | symbol
    MAX_FEATURES = 127  # so that a count of shared features fits in seven bits
    FEATURES = 384
    TILE = 4096  # keys whose bits for one feature are stored together
    TILE_BYTES = TILE >> 3
    TILE_WORDS = TILE >> 6
    WORD_SLOTS = 262144  # in the hashed table of common words
    SPACE = 32
    LETTER_H = 8
    FIRST_DIGIT = 27  # the symbols from here on stand for digits
    SOUNDS = 10
    FAINT = 2  # the weight of a doubled letter, and of the h in kh or sh

    # Where each kind of feature starts. No name has feature 0.
    LETTERS = 0
    SOUND_PAIRS = 32
    LETTER_PAIRS = 132

ctypedef struct Alphabet:
    # Filled in by topomatch.search.alphabet.
    uint8_t symbol[256]  # of a byte of folded text, from 1 to 31
    uint8_t sound[32]  # a consonant's class, below SOUNDS; 0 stays out of the skeleton
    uint8_t likeness[32]  # the symbol that stands for this one in letter pairs
    uint8_t gain[32][32]  # for aligning two symbols, at most 7; the diagonal is a symbol's weight
    uint8_t common[WORD_SLOTS >> 3]  # a bit for each word too frequent to tell places apart

ctypedef struct Key:
    uint8_t letters[KEY_LETTERS]
    uint16_t features[MAX_FEATURES + 1]
    uint8_t seen[FEATURES]
    int length  # of letters
    int size  # of features


cdef inline uint64_t hash_bytes(const uint8_t* text, int64_t length, int skipped) noexcept nogil:
    """FNV-1a, with a last mix so that every bit is usable."""
    cdef uint64_t state = 0xCBF29CE484222325ULL
    cdef int64_t i
    for i in range(length):
        if text[i] != skipped:
            state = (state ^ text[i]) * 0x100000001B3ULL
    state = (state ^ (state >> 32)) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 29)


cdef inline int64_t word_end(const uint8_t* text, int64_t start, int64_t length) noexcept nogil:
    while start < length and text[start] != SPACE:
        start += 1
    return start


cdef inline uint32_t word_slot(const uint8_t* text, int64_t start, int64_t end) noexcept nogil:
    return hash_bytes(text + start, end - start, SPACE) & (WORD_SLOTS - 1)


cdef inline void add_feature(Key* key, int feature) noexcept nogil:
    key.features[key.size] = feature
    key.size += (key.seen[feature] == 0) & (key.size < MAX_FEATURES)
    key.seen[feature] = 1


cdef inline int letter_pair(uint32_t first, uint32_t second) noexcept nogil:
    cdef uint64_t mixed = <uint32_t>((first * 256 + second) * 0x9E3779B1U)
    return LETTER_PAIRS + (mixed * (FEATURES - LETTER_PAIRS) >> 32)


cdef inline void find_features(
    const Alphabet* alphabet, const uint8_t* text, int64_t length, Key* key
) noexcept nogil:
    """Letters, pairs of letters, and pairs of consonant sounds whatever vowels lie between.

    Spaces do not count, since romanisations disagree on where words end.
    """
    cdef int symbol, sound, like, last_sound = 0, last_like = 0
    cdef int64_t i
    for i in range(length):
        if text[i] == SPACE:
            continue
        symbol = alphabet.symbol[text[i]] & 31
        add_feature(key, LETTERS + symbol)
        like = alphabet.likeness[symbol] if symbol < FIRST_DIGIT else text[i]
        if like != last_like or symbol >= FIRST_DIGIT:
            add_feature(key, letter_pair(last_like, like))
        last_like = like
        sound = min(SOUNDS - 1, alphabet.sound[symbol])
        if sound and sound != last_sound:
            add_feature(key, SOUND_PAIRS + last_sound * SOUNDS + sound)
            last_sound = sound
    add_feature(key, SOUND_PAIRS + last_sound * SOUNDS)


cdef inline bint is_common(const Alphabet* alphabet, uint32_t slot) noexcept nogil:
    return (alphabet.common[slot >> 3] >> (slot & 7)) & 1


cdef inline bint has_rare_word(
    const Alphabet* alphabet, const uint8_t* text, int64_t length
) noexcept nogil:
    cdef int64_t start = 0, end
    while start < length:
        end = word_end(text, start, length)
        if not is_common(alphabet, word_slot(text, start, end)):
            return True
        start = end + 1
    return False


cdef inline void weigh_letters(
    const Alphabet* alphabet, const uint8_t* text, int64_t length, Key* key
) noexcept nogil:
    """Common words count least, and the first rare word most: the rest is often left out."""
    cdef int64_t start = 0, end, i
    cdef int symbol, weight, eighths, last = 0
    cdef bint after_rare_word = False
    cdef bint discount = word_end(text, 0, length) < length and has_rare_word(
        alphabet, text, length
    )
    while start < length and key.length < KEY_LETTERS:
        end = word_end(text, start, length)
        if discount and is_common(alphabet, word_slot(text, start, end)):
            eighths = 4
        else:
            eighths = 6 if after_rare_word else 8
            after_rare_word |= end > 3
        for i in range(start, min(end, start + KEY_LETTERS - key.length)):
            symbol = alphabet.symbol[text[i]] & 31
            weight = alphabet.gain[symbol][symbol] & 7
            if symbol == last < FIRST_DIGIT or (symbol == LETTER_H and alphabet.sound[last]):
                weight = FAINT
            key.letters[key.length] = ((weight * eighths + 7) >> 3) << 5 | symbol
            key.length += 1
            last = symbol
        start = end + 1


cdef inline void make_key(
    const Alphabet* alphabet, const uint8_t* text, int64_t length, Key* key
) noexcept nogil:
    memset(key, 0, sizeof(Key))
    find_features(alphabet, text, length, key)
    weigh_letters(alphabet, text, length, key)


cdef inline uint64_t key_code(const Key* key, const uint8_t* text, int64_t length) noexcept nogil:
    """Keys are stored in the order of this number: by size, and within a size as if at random.

    Names that differ only in their spaces are one key.
    """
    return <uint64_t>key.size << 57 | hash_bytes(text, length, SPACE) >> 7
