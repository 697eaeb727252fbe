/* Vector primitives. The algorithms are in Cython, which sees these types as plain integers. */
#ifndef TOPOMATCH_LANES_H
#define TOPOMATCH_LANES_H

#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#define cpu_has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
#define cpu_has_avx512() (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
#else
#define cpu_has_avx2() 0
#define cpu_has_avx512() 0
#endif

#ifdef _OPENMP
#define HAS_OPENMP 1
#else
#define HAS_OPENMP 0
#endif

/* -DVECTOR_BYTES=64 runs the widest layout on a processor without AVX-512. */
#ifndef VECTOR_BYTES
#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#endif

#define PRIMITIVE static inline __attribute__((always_inline))
/* Alignment 1 lets a pointer to any array be cast to a vector pointer. */
#define VECTOR(name, element, size) \
    typedef element name __attribute__((vector_size(size), aligned(1), may_alias))

/* ---- 16-bit lanes: one pair of names in each ---- */

#define LANES (VECTOR_BYTES / 2)
VECTOR(lanes, uint16_t, VECTOR_BYTES);
VECTOR(signed_lanes, int16_t, VECTOR_BYTES);

PRIMITIVE lanes lanes_of(uint16_t x) { return (lanes){0} + x; }
PRIMITIVE lanes lanes_equal(lanes x, lanes y) { return (lanes)(x == y); }
PRIMITIVE lanes lanes_less(lanes x, lanes y) { return (lanes)((signed_lanes)x < (signed_lanes)y); }

/* ---- 8-bit lanes ---- */

VECTOR(byte_lanes, uint8_t, VECTOR_BYTES);
VECTOR(signed_byte_lanes, int8_t, VECTOR_BYTES);

PRIMITIVE byte_lanes bytes_of(uint8_t x) { return (byte_lanes){0} + x; }
PRIMITIVE byte_lanes bytes_equal(byte_lanes x, byte_lanes y) { return (byte_lanes)(x == y); }
PRIMITIVE byte_lanes bytes_less(byte_lanes x, byte_lanes y) {
    return (byte_lanes)((signed_byte_lanes)x < (signed_byte_lanes)y);
}
/* Unsigned. Compilers turn each of these loops into one instruction. */
PRIMITIVE byte_lanes bytes_max(byte_lanes x, byte_lanes y) {
    for (int i = 0; i < VECTOR_BYTES; i++) x[i] = x[i] > y[i] ? x[i] : y[i];
    return x;
}
PRIMITIVE byte_lanes bytes_min(byte_lanes x, byte_lanes y) {
    for (int i = 0; i < VECTOR_BYTES; i++) x[i] = x[i] < y[i] ? x[i] : y[i];
    return x;
}
/* table[index] in each lane, for a table of 32 bytes and indexes below 32. */
PRIMITIVE byte_lanes bytes_lookup(const uint8_t *table, byte_lanes index) {
#if VECTOR_BYTES >= 32 && defined(__AVX2__)
    __m256i low = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
    __m256i high = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table + 1));
    for (int i = 0; i < VECTOR_BYTES / 32; i++) {
        __m256i part = _mm256_loadu_si256((__m256i *)&index + i);
        _mm256_storeu_si256((__m256i *)&index + i, _mm256_blendv_epi8(
            _mm256_shuffle_epi8(low, part), _mm256_shuffle_epi8(high, part),
            _mm256_slli_epi16(part, 3)));
    }
#else
    for (int i = 0; i < VECTOR_BYTES; i++) index[i] = table[index[i]];
#endif
    return index;
}

/* table[index & 15] in each lane, or 0 where index >= 128. Slow unless HAS_BYTE_SHUFFLE. */
#if defined(__AVX512BW__) && VECTOR_BYTES == 64
#define HAS_BYTE_SHUFFLE 1
PRIMITIVE byte_lanes bytes_shuffle(const uint8_t *table, byte_lanes index) {
    __m512i wide = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)table));
    return (byte_lanes)_mm512_shuffle_epi8(wide, (__m512i)index);
}
#elif defined(__AVX2__) && VECTOR_BYTES == 32
#define HAS_BYTE_SHUFFLE 1
PRIMITIVE byte_lanes bytes_shuffle(const uint8_t *table, byte_lanes index) {
    __m256i wide = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
    return (byte_lanes)_mm256_shuffle_epi8(wide, (__m256i)index);
}
#elif defined(__aarch64__) && VECTOR_BYTES == 16
#include <arm_neon.h>
#define HAS_BYTE_SHUFFLE 1
PRIMITIVE byte_lanes bytes_shuffle(const uint8_t *table, byte_lanes index) {
    return (byte_lanes)vqtbl1q_u8(vld1q_u8(table), (uint8x16_t)(index & 0x8F));
}
#else
#define HAS_BYTE_SHUFFLE 0
PRIMITIVE byte_lanes bytes_shuffle(const uint8_t *table, byte_lanes index) {
    byte_lanes found;
    for (int i = 0; i < VECTOR_BYTES; i++) found[i] = index[i] < 128 ? table[index[i] & 15] : 0;
    return found;
}
#endif

#endif
