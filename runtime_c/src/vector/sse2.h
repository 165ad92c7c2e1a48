/* Four lanes on x86-64. Every such processor has SSE2. */
#ifndef EB_VECTOR_SSE2_H
#define EB_VECTOR_SSE2_H

#include "../bits.h"
#include <emmintrin.h>

#define EB_VECTOR_NAME "sse2"
typedef __m128 eb_vec;
typedef __m128i eb_uvec;

#include "four_lanes.h"

EB_INLINE eb_vec eb_pair_add(eb_vec a, eb_vec b) {
    return _mm_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)) +
           _mm_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1));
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

EB_INLINE void eb_load_axes(const float *from, int axes, eb_vec v[3]) {
    EB_GATHER_AXES(from, axes, v)
}

EB_INLINE void eb_load_axes_s16(const int16_t *from, int axes, eb_vec v[3]) {
    EB_GATHER_AXES(from, axes, v)
}

EB_INLINE eb_range eb_range_widen(eb_range range, eb_vec v, const float *at) {
    eb_range wider = {_mm_min_ps(range.low, v), _mm_max_ps(range.high, v)};
    (void)at;
    return wider;
}

EB_INLINE void eb_load_records(const uint32_t *from, eb_uvec field[4]) {
    const float *first = (const float *)(const void *)from;
    const float *const records[4] = {first, first + 4, first + 8, first + 12};
    eb_vec v[4];
    eb_load_transposed(records, 0, v);
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        field[i] = (eb_uvec)v[i];
    }
}

EB_INLINE eb_uvec eb_grid_bin(const float *values, eb_uvec magic, eb_uvec first) {
    return _mm_sub_epi32((eb_uvec)(eb_load(values) + (eb_vec)magic), first);
}

EB_INLINE int eb_any_at_least(eb_uvec a, eb_uvec b) {
    /* b is small, so a is below it when it is not negative and below it as a signed number. */
    return _mm_movemask_ps((eb_vec)_mm_andnot_si128(a, _mm_cmplt_epi32(a, b))) != 15;
}

EB_INLINE void eb_store_rows(uint32_t *to, eb_uvec first_row, eb_uvec bin, uint32_t stride) {
    eb_uvec offset = _mm_madd_epi16(bin, _mm_set1_epi32((int32_t)stride));
    _mm_storeu_si128((eb_uvec *)(void *)to, _mm_add_epi32(first_row, offset));
}

EB_INLINE eb_uvec eb_widen_low(eb_uvec v) { return _mm_unpacklo_epi16(v, _mm_setzero_si128()); }
EB_INLINE eb_uvec eb_widen_high(eb_uvec v) { return _mm_unpackhi_epi16(v, _mm_setzero_si128()); }

EB_INLINE eb_tally eb_tally_add(eb_tally tally, const uint8_t *row, int wide) {
    eb_uvec costs = _mm_loadu_si128((const __m128i_u *)(const void *)row);
    if (wide) {
        tally.low = _mm_add_epi32(tally.low, eb_widen_low(costs));
        tally.high = _mm_add_epi32(tally.high, eb_widen_high(costs));
    } else {
        tally.low = _mm_add_epi16(tally.low, _mm_unpacklo_epi8(costs, _mm_setzero_si128()));
        tally.high = _mm_add_epi16(tally.high, _mm_unpackhi_epi8(costs, _mm_setzero_si128()));
    }
    return tally;
}

#include "four_lanes_derived.h"

#endif
