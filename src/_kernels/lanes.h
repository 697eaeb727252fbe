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

/* Shifts right by one and fills the top bit from `mask`. Bit 0 of `bits` must be clear. */
PRIMITIVE lanes lanes_push(lanes bits, lanes mask) {
#if VECTOR_BYTES == 64 && defined(__AVX512BW__)
    return (lanes)_mm512_avg_epu16((__m512i)bits, (__m512i)mask);
#elif VECTOR_BYTES == 32 && defined(__AVX2__)
    return (lanes)_mm256_avg_epu16((__m256i)bits, (__m256i)mask);
#elif VECTOR_BYTES == 16 && defined(__SSE2__)
    return (lanes)_mm_avg_epu16((__m128i)bits, (__m128i)mask);
#else
    return (bits >> 1) | (mask << 15);
#endif
}

/* x, hidden from the compiler where it would regroup a chain of operations into a slower one. */
PRIMITIVE lanes lanes_settled(lanes x) {
#if VECTOR_BYTES == 32 && defined(__AVX2__)
    __asm__("" : "+x"(x));
#endif
    return x;
}

PRIMITIVE int lanes_any(lanes x) {
#if VECTOR_BYTES == 32 && defined(__AVX2__)
    return !_mm256_testz_si256((__m256i)x, (__m256i)x);
#else
    VECTOR(quads, uint64_t, VECTOR_BYTES);
    uint64_t any = 0;
    for (int i = 0; i < VECTOR_BYTES / 8; i++) any |= ((quads)x)[i];
    return any != 0;
#endif
}

/* ---- Strips: sixteen 16-bit numbers, whatever the vector width ---- */

VECTOR(strip, uint16_t, 32);

#if defined(__AVX2__)
PRIMITIVE strip strip_of(uint16_t x) { return (strip){0} + x; }
PRIMITIVE strip strip_equal(strip x, strip y) { return (strip)(x == y); }
PRIMITIVE strip strip_max(strip x, strip y) { return (strip)_mm256_max_epi16((__m256i)x, (__m256i)y); }
PRIMITIVE strip strip_after(strip before, strip x) {
    __m256i middle = _mm256_permute2x128_si256((__m256i)before, (__m256i)x, 0x21);
    return (strip)_mm256_alignr_epi8((__m256i)x, middle, 14);
}
PRIMITIVE strip strip_running_max(strip x) {
    x = strip_max(x, (strip)_mm256_slli_si256((__m256i)x, 2));
    x = strip_max(x, (strip)_mm256_slli_si256((__m256i)x, 4));
    x = strip_max(x, (strip)_mm256_slli_si256((__m256i)x, 8));
    __m256i last = _mm256_shuffle_epi8((__m256i)x, _mm256_set1_epi16(0x0F0E));
    return strip_max(x, (strip)_mm256_permute2x128_si256(last, last, 0x08));
}
#else
VECTOR(half_strip, int16_t, 16);
typedef union { strip whole; half_strip half[2]; } strip_halves;

/* In halves, as GCC 12 for Arm crashes on a loop that spreads x over a whole strip. */
PRIMITIVE strip strip_of(uint16_t x) {
    strip_halves a;
    a.half[0] = a.half[1] = (half_strip){0} + (int16_t)x;
    return a.whole;
}
PRIMITIVE strip strip_equal(strip x, strip y) {
    strip_halves a = {x}, b = {y};
    for (int h = 0; h < 2; h++) a.half[h] = a.half[h] == b.half[h];
    return a.whole;
}
PRIMITIVE half_strip half_max(half_strip x, half_strip y) {
#if defined(__SSE2__)
    return (half_strip)_mm_max_epi16((__m128i)x, (__m128i)y);
#else
    return x ^ ((x ^ y) & (y > x));
#endif
}
#if defined(__clang__)
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (half_strip){__VA_ARGS__})
#endif
/* x moved up n places, with zeros in front. */
#define HALF_UP(x, n) \
    SHUFFLE((half_strip){0}, x, 8 - n, 9 - n, 10 - n, 11 - n, 12 - n, 13 - n, 14 - n, 15 - n)
/* The last of x, with zeros after it. */
#define HALF_LAST(x) SHUFFLE(x, (half_strip){0}, 7, 8, 9, 10, 11, 12, 13, 14)

/* Signed. */
PRIMITIVE strip strip_max(strip x, strip y) {
    strip_halves a = {x}, b = {y};
    for (int h = 0; h < 2; h++) a.half[h] = half_max(a.half[h], b.half[h]);
    return a.whole;
}
/* x moved up one place, with the last of `before` in front. */
PRIMITIVE strip strip_after(strip before, strip x) {
    strip_halves a = {before}, b = {x};
    a.half[0] = HALF_LAST(a.half[1]) | HALF_UP(b.half[0], 1);
    a.half[1] = HALF_LAST(b.half[0]) | HALF_UP(b.half[1], 1);
    return a.whole;
}
/* The signed maximum so far, for x with no negative number. */
PRIMITIVE strip strip_running_max(strip x) {
    strip_halves a = {x};
    for (int h = 0; h < 2; h++) {
        a.half[h] = half_max(a.half[h], HALF_UP(a.half[h], 1));
        a.half[h] = half_max(a.half[h], HALF_UP(a.half[h], 2));
        a.half[h] = half_max(a.half[h], HALF_UP(a.half[h], 4));
    }
    a.half[1] = half_max(a.half[1], (half_strip){0} + a.half[0][7]);
    return a.whole;
}
#endif

PRIMITIVE strip strip_from(uint16_t first) {
    return (strip){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + strip_of(first);
}
/* All ones in each place whose bit is set. */
PRIMITIVE strip strip_of_bits(uint16_t bits) {
    strip powers = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    return strip_equal(powers & strip_of(bits), powers);
}
PRIMITIVE strip strip_of_bytes(const uint8_t *bytes) {
    strip x;
    for (int i = 0; i < 16; i++) x[i] = bytes[i];
    return x;
}
/* Sets columns[k * stride + i] to rows[i][k], for eight rows. */
PRIMITIVE void strips_transpose(uint16_t *columns, int stride, const strip *rows) {
    VECTOR(eight, uint16_t, 16);
    for (int half = 0; half < 2; half++) {
        eight x[8], y[8];
        for (int i = 0; i < 8; i++) x[i] = ((const eight *)(rows + i))[half];
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 4; i++) {
                eight p = x[i], q = x[i + 4];
                y[2 * i] = (eight){p[0], q[0], p[1], q[1], p[2], q[2], p[3], q[3]};
                y[2 * i + 1] = (eight){p[4], q[4], p[5], q[5], p[6], q[6], p[7], q[7]};
            }
            for (int i = 0; i < 8; i++) x[i] = y[i];
        }
        for (int k = 0; k < 8; k++) *(eight *)(columns + (8 * half + k) * stride) = x[k];
    }
}

/* ---- Sets of up to 128 things, whatever the vector width ---- */

VECTOR(bit_set, uint64_t, 16);

PRIMITIVE bit_set set_of(uint64_t low, uint64_t high) { return (bit_set){low, high}; }
PRIMITIVE int set_any(bit_set x) { return (x[0] | x[1]) != 0; }

/* ---- Runs of code points ---- */

VECTOR(chars4, uint32_t, 16);

/* Four code points of texts[0], and with AVX2 four of texts[8] beside them. Zipping interleaves
   the first or the last two of each four. */
#if defined(__AVX2__)
VECTOR(fours, uint32_t, 32);
PRIMITIVE fours load_fours(const uint32_t *const *texts, int at) {
    __m256i low = _mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)(texts[0] + at)));
    return (fours)_mm256_inserti128_si256(low, _mm_loadu_si128((const __m128i *)(texts[8] + at)), 1);
}
PRIMITIVE fours zip_fours(fours x, fours y, int is_last) {
    return (fours)(is_last ? _mm256_unpackhi_epi32((__m256i)x, (__m256i)y)
                              : _mm256_unpacklo_epi32((__m256i)x, (__m256i)y));
}
#else
typedef chars4 fours;
PRIMITIVE fours load_fours(const uint32_t *const *texts, int at) {
    return *(const fours *)(texts[0] + at);
}
PRIMITIVE fours zip_fours(fours x, fours y, int is_last) {
    return is_last ? (fours){x[2], y[2], x[3], y[3]} : (fours){x[0], y[0], x[1], y[1]};
}
#endif
#define IN_FOURS (int)(sizeof(fours) / 4)

/* Sets lane k of columns[i] to texts[k][i], for i up to `length` rounded up to four.
   Returns 0, with the columns unusable, if a code point that it read needs over 16 bits. */
PRIMITIVE int transpose_texts(const uint32_t *const *texts, int length, lanes *columns) {
    fours seen = {0};
    for (int lane = 0; lane < LANES; lane += 2 * IN_FOURS) {
        for (int i = 0; i < length; i += 4) {
            fours x[4], y[4];
            for (int k = 0; k < 4; k++) {
                fours even = load_fours(texts + lane + 2 * k, i);
                fours odd = load_fours(texts + lane + 2 * k + 1, i);
                seen |= even | odd;
                x[k] = even | odd << 16;
            }
            for (int round = 0; round < 2; round++) {
                for (int k = 0; k < 4; k++) y[k] = zip_fours(x[k / 2], x[k / 2 + 2], k % 2);
                for (int k = 0; k < 4; k++) x[k] = y[k];
            }
            for (int k = 0; k < 4; k++) *(fours *)((uint16_t *)(columns + i + k) + lane) = x[k];
        }
    }
    uint32_t any = 0;
    for (int k = 0; k < IN_FOURS; k++) any |= seen[k];
    return any <= 0xFFFF;
}

/* Bit i says whether x[i * x_step] equals y[i], for i < 16. The step is 0 or 1. */
PRIMITIVE uint32_t equal_bits(const uint32_t *x, int x_step, const uint32_t *y) {
    uint32_t bits = 0;
#if defined(__AVX2__)
    for (int i = 0; i < 16; i += 8) {
        __m256i from_x = x_step ? _mm256_loadu_si256((const __m256i *)(x + i)) : _mm256_set1_epi32(*x);
        __m256i same = _mm256_cmpeq_epi32(from_x, _mm256_loadu_si256((const __m256i *)(y + i)));
        bits |= (uint32_t)_mm256_movemask_ps((__m256)same) << i;
    }
#else
    chars4 sum = {0};
    for (int i = 0; i < 16; i += 4) {
        chars4 from_x = (chars4){0} + *x;
        if (x_step) from_x = *(const chars4 *)(x + i);
        sum |= (chars4)(from_x == *(const chars4 *)(y + i)) & ((chars4){1, 2, 4, 8} << i);
    }
    bits = sum[0] | sum[1] | sum[2] | sum[3];
#endif
    return bits;
}

PRIMITIVE void reverse16(uint32_t *to, const uint32_t *from) {
    for (int i = 0; i < 16; i += 4) {
        chars4 four = *(const chars4 *)(from + i);
        *(chars4 *)(to + 12 - i) = (chars4){four[3], four[2], four[1], four[0]};
    }
}

/* Widens the eight code units before `end`, of 1 or 2 bytes, and may read 16 bytes for either. */
PRIMITIVE void widen8(uint32_t *restrict to, const uint8_t *restrict end, size_t size) {
#if defined(__AVX2__)
    static const int8_t spread[2][16] = {
        {8, -1, 9, -1, 10, -1, 11, -1, 12, -1, 13, -1, 14, -1, 15, -1},
        {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    __m128i units = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)end - 1),
                                     _mm_loadu_si128((const __m128i *)spread[size - 1]));
    _mm256_storeu_si256((__m256i *)to, _mm256_cvtepu16_epi32(units));
#else
    VECTOR(units8, uint16_t, 16);
    VECTOR(bytes8, uint8_t, 8);
    VECTOR(chars8, uint32_t, 32);
    units8 units;
    if (size == 1) units = __builtin_convertvector(*(const bytes8 *)(end - 8), units8);
    else units = *(const units8 *)(end - 16);
    *(chars8 *)to = __builtin_convertvector(units, chars8);
#endif
}

/* Writes eight code points. Number i has the low byte low[picks[2 * i]] and the high byte
   high[picks[2 * i + 1] - 8]. */
PRIMITIVE void pick8(uint32_t *to, const uint8_t *low, const uint8_t *high, const uint8_t *picks) {
#if defined(__AVX2__)
    __m128i both = _mm_unpacklo_epi64(_mm_loadl_epi64((const __m128i *)low),
                                      _mm_loadl_epi64((const __m128i *)high));
    both = _mm_shuffle_epi8(both, _mm_loadu_si128((const __m128i *)picks));
    _mm256_storeu_si256((__m256i *)to, _mm256_cvtepu16_epi32(both));
#else
    for (int i = 0; i < 8; i++) to[i] = low[picks[2 * i]] | high[picks[2 * i]] << 8;
#endif
}

/* ---- 8-bit lanes ---- */

VECTOR(byte_lanes, uint8_t, VECTOR_BYTES);
VECTOR(signed_byte_lanes, int8_t, VECTOR_BYTES);

PRIMITIVE byte_lanes bytes_of(uint8_t x) { return (byte_lanes){0} + x; }
PRIMITIVE byte_lanes bytes_equal(byte_lanes x, byte_lanes y) { return (byte_lanes)(x == y); }
PRIMITIVE byte_lanes bytes_less(byte_lanes x, byte_lanes y) {
    return (byte_lanes)((signed_byte_lanes)x < (signed_byte_lanes)y);
}
/* Bit i is the top bit of lane i. */
PRIMITIVE uint64_t top_bits(byte_lanes x) {
#if VECTOR_BYTES == 64 && defined(__AVX512BW__)
    return _mm512_movepi8_mask((__m512i)x);
#elif VECTOR_BYTES == 32 && defined(__AVX2__)
    return (uint32_t)_mm256_movemask_epi8((__m256i)x);
#else
    VECTOR(quads, uint64_t, VECTOR_BYTES);
    uint64_t bits = 0;
    for (int i = 0; i < VECTOR_BYTES / 8; i++)
        bits |= (((quads)x)[i] & 0x8080808080808080) * 0x0002040810204081 >> 56 << 8 * i;
    return bits;
#endif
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
