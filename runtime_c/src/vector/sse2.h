/* Four lanes on x86-64. Every such processor has SSE2. */
#ifndef EB_VECTOR_SSE2_H
#define EB_VECTOR_SSE2_H

#include "../bits.h"
#include <emmintrin.h>

#define EB_VECTOR_NAME "sse2"
typedef __m128 eb_vec;
typedef uint32_t eb_uvec __attribute__((vector_size(16)));

#include "four_lanes.h"

EB_INLINE eb_vec eb_pair_add(eb_vec a, eb_vec b) {
    return _mm_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)) +
           _mm_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1));
}

EB_INLINE eb_uvec eb_min_signed(eb_uvec a, eb_uvec b) {
    return b ^ ((a ^ b) & (eb_uvec)((eb_ivec)a < (eb_ivec)b));
}

EB_INLINE eb_uvec eb_max_signed(eb_uvec a, eb_uvec b) { return a ^ b ^ eb_min_signed(a, b); }

/* SSE2 has no shift per lane, but a float's exponent does the same. */
EB_INLINE eb_uvec eb_shift_right(eb_uvec v, eb_uvec shifts) {
    return eb_truncate(eb_from_signed(v) * (eb_vec)((127 - shifts) << 23));
}

EB_INLINE eb_uvec eb_swap_halves(eb_uvec v) { return (eb_uvec)_mm_shuffle_epi32((__m128i)v, 0x4e); }
EB_INLINE eb_uvec eb_swap_pairs(eb_uvec v) { return (eb_uvec)_mm_shuffle_epi32((__m128i)v, 0xb1); }

EB_INLINE int32_t eb_lanes_min(eb_uvec v) {
    v = eb_min_signed(v, eb_swap_halves(v));
    return (int32_t)eb_min_signed(v, eb_swap_pairs(v))[0];
}

EB_INLINE int32_t eb_lanes_max(eb_uvec v) { return ~eb_lanes_min(~v); }

EB_INLINE uint32_t eb_lanes_sum(eb_uvec v) {
    v += eb_swap_halves(v);
    return (v + eb_swap_pairs(v))[0];
}

EB_INLINE eb_vec eb_reverse(eb_vec v) { return _mm_shuffle_ps(v, v, _MM_SHUFFLE(0, 1, 2, 3)); }
EB_INLINE eb_vec eb_load(const float *from) { return _mm_loadu_ps(from); }
EB_INLINE void eb_store(float *to, eb_vec v) { _mm_storeu_ps(to, v); }

EB_INLINE void eb_load_quad(const float **from, eb_vec v[4], int bank) {
    (void)bank;
    EB_UNROLL
    for (int i = 0; i < 4; i++, *from += 4) {
        v[i] = eb_load(*from);
    }
}

EB_INLINE void eb_store_quad(float **to, const eb_vec v[4]) {
    EB_UNROLL
    for (int i = 0; i < 4; i++, *to += 4) {
        eb_store(*to, v[i]);
    }
}

EB_INLINE void eb_load_transposed(const float *const rows[4], int at, eb_vec v[4]) {
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        v[i] = eb_load_aligned(rows[i] + at);
    }
    _MM_TRANSPOSE4_PS(v[0], v[1], v[2], v[3]);
}

#define EB_GATHER_AXES(from, axes, v)                                                              \
    EB_UNROLL                                                                                      \
    for (int axis = 0; axis < (axes); axis++) {                                                    \
        (v)[axis] = _mm_setr_ps((from)[axis], (from)[(axes) + axis], (from)[2 * (axes) + axis],    \
                                (from)[3 * (axes) + axis]);                                        \
    }

EB_INLINE void eb_load_axes(const float *from, int axes, eb_vec v[3]){EB_GATHER_AXES(from, axes, v)}

EB_INLINE
    void eb_load_axes_s16(const int16_t *from, int axes, eb_vec v[3]){EB_GATHER_AXES(from, axes, v)}

EB_INLINE eb_range eb_range_widen(eb_range range, eb_vec a, eb_vec b, const float *at) {
    eb_range wider = {_mm_min_ps(range.low, _mm_min_ps(a, b)),
                      _mm_max_ps(range.high, _mm_max_ps(a, b))};
    (void)at;
    return wider;
}

EB_INLINE int eb_all_set(eb_uvec mask) { return _mm_movemask_ps((eb_vec)mask) == 15; }
EB_INLINE eb_uvec eb_quick_keys(eb_uvec bits) { return eb_value_keys(bits); }

EB_INLINE eb_uvec eb_small_product(eb_uvec v, uint32_t factor) {
    return (eb_uvec)_mm_madd_epi16((__m128i)v, (__m128i)eb_usplat(factor));
}

EB_INLINE void eb_store_next(uint32_t **to, eb_uvec v) {
    _mm_storeu_si128((__m128i_u *)(void *)*to, (__m128i)v);
    *to += 4;
}

EB_INLINE void eb_load_records(const uint32_t **from, eb_uvec field[4], int bank) {
    (void)bank;
    const float *first = (const float *)(const void *)*from;
    const float *const records[4] = {first, first + 4, first + 8, first + 12};
    eb_vec v[4];
    eb_load_transposed(records, 0, v);
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        field[i] = (eb_uvec)v[i];
    }
    *from += 16;
}

/* With no cheap way to select, comparing every edge beats a search. */
EB_INLINE eb_uvec eb_search_tree(eb_uvec keys, const int32_t **tree) {
    eb_uvec count = eb_usplat(EB_TREE_EDGES);
    EB_UNROLL
    for (size_t i = 0; i < EB_TREE_EDGES; i++, *tree += 4) {
        count += eb_is_above(eb_load_words(*tree), keys);
    }
    return count;
}

EB_INLINE eb_uvec eb_widen_low(eb_uvec v) {
    return (eb_uvec)_mm_unpacklo_epi16((__m128i)v, _mm_setzero_si128());
}

EB_INLINE eb_uvec eb_widen_high(eb_uvec v) {
    return (eb_uvec)_mm_unpackhi_epi16((__m128i)v, _mm_setzero_si128());
}

EB_INLINE eb_vec eb_load_u16(const uint16_t *from) {
    return eb_from_signed(eb_widen_low((eb_uvec)_mm_loadu_si64(from)));
}

EB_INLINE eb_tally eb_tally_add(eb_tally tally, const uint8_t *row, int wide, int bytes) {
    __m128i costs = _mm_loadu_si128((const __m128i_u *)(const void *)row);
    (void)bytes;
    if (wide) {
        tally.low += eb_widen_low((eb_uvec)costs);
        tally.high += eb_widen_high((eb_uvec)costs);
    } else {
        tally.low += (eb_uvec)_mm_unpacklo_epi8(costs, _mm_setzero_si128());
        tally.high += (eb_uvec)_mm_unpackhi_epi8(costs, _mm_setzero_si128());
    }
    return tally;
}

EB_INLINE eb_tally eb_tally_add_two(eb_tally tally, const uint8_t *row, const uint8_t *other,
                                    int wide, int bytes) {
    return eb_tally_add(eb_tally_add(tally, row, wide, bytes), other, wide, bytes);
}

#include "four_lanes_derived.h"

#endif
