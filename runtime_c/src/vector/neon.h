/* Four lanes on AArch64. Loads never need more than an element's alignment. */
#ifndef EB_VECTOR_NEON_H
#define EB_VECTOR_NEON_H

#include "../bits.h"
#include <arm_neon.h>

#define EB_VECTOR_NAME "neon"
typedef float32x4_t eb_vec;
typedef uint32x4_t eb_uvec;

#include "four_lanes.h"

EB_INLINE eb_vec eb_pair_add(eb_vec a, eb_vec b) { return vpaddq_f32(a, b); }

EB_INLINE eb_vec eb_reverse(eb_vec v) {
    const uint8x16_t order = {12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3};
    return (eb_vec)vqtbl1q_u8((uint8x16_t)v, order);
}

EB_INLINE eb_vec eb_load(const float *from) { return vld1q_f32(from); }
EB_INLINE void eb_store(float *to, eb_vec v) { vst1q_f32(to, v); }

EB_INLINE void eb_load_quad(const float **from, eb_vec v[4], int bank) {
    float32x4x4_t quad = vld1q_f32_x4(*from);
    (void)bank;
    *from += 16;
    v[0] = quad.val[0], v[1] = quad.val[1], v[2] = quad.val[2], v[3] = quad.val[3];
}

EB_INLINE void eb_store_quad(float **to, const eb_vec v[4]) {
    float32x4x4_t quad = {{v[0], v[1], v[2], v[3]}};
    vst1q_f32_x4(*to, quad);
    *to += 16;
}

EB_INLINE void eb_load_transposed(const float *const rows[4], int at, eb_vec v[4]) {
    eb_vec a = eb_load_aligned(rows[0] + at), b = eb_load_aligned(rows[1] + at);
    eb_vec c = eb_load_aligned(rows[2] + at), d = eb_load_aligned(rows[3] + at);
    eb_vec low_ac = vzip1q_f32(a, c), low_bd = vzip1q_f32(b, d);
    eb_vec high_ac = vzip2q_f32(a, c), high_bd = vzip2q_f32(b, d);
    v[0] = vzip1q_f32(low_ac, low_bd), v[1] = vzip2q_f32(low_ac, low_bd);
    v[2] = vzip1q_f32(high_ac, high_bd), v[3] = vzip2q_f32(high_ac, high_bd);
}

EB_INLINE void eb_load_axes(const float *from, int axes, eb_vec v[3]) {
    if (axes == 1) {
        v[0] = vld1q_f32(from);
    } else if (axes == 2) {
        float32x4x2_t split = vld2q_f32(from);
        v[0] = split.val[0], v[1] = split.val[1];
    } else {
        float32x4x3_t split = vld3q_f32(from);
        v[0] = split.val[0], v[1] = split.val[1], v[2] = split.val[2];
    }
}

EB_INLINE eb_vec eb_from_s16(int16x4_t samples) { return vcvtq_f32_s32(vmovl_s16(samples)); }

EB_INLINE void eb_load_axes_s16(const int16_t *from, int axes, eb_vec v[3]) {
    if (axes == 1) {
        v[0] = eb_from_s16(vld1_s16(from));
    } else if (axes == 2) {
        int16x4x2_t split = vld2_s16(from);
        v[0] = eb_from_s16(split.val[0]), v[1] = eb_from_s16(split.val[1]);
    } else {
        int16x4x3_t split = vld3_s16(from);
        v[0] = eb_from_s16(split.val[0]), v[1] = eb_from_s16(split.val[1]);
        v[2] = eb_from_s16(split.val[2]);
    }
}

EB_INLINE eb_range eb_range_widen(eb_range range, eb_vec v, const float *at) {
    eb_range wider = {vminq_f32(range.low, v), vmaxq_f32(range.high, v)};
    (void)at;
    return wider;
}

EB_INLINE void eb_load_records(const uint32_t *from, eb_uvec field[4]) {
    uint32x4x4_t split = vld4q_u32(from);
    field[0] = split.val[0], field[1] = split.val[1];
    field[2] = split.val[2], field[3] = split.val[3];
}

EB_INLINE eb_uvec eb_grid_bin(const float *values, eb_uvec magic, eb_uvec first) {
    return (eb_uvec)(eb_load(values) + (eb_vec)magic) - first;
}

EB_INLINE int eb_any_at_least(eb_uvec a, eb_uvec b) { return vmaxvq_u32(vcgeq_u32(a, b)) != 0; }

EB_INLINE void eb_store_rows(uint32_t *to, eb_uvec first_row, eb_uvec bin, uint32_t stride) {
    vst1q_u32(to, vmlaq_n_u32(first_row, bin, stride));
}

EB_INLINE eb_tally eb_tally_add(eb_tally tally, const uint8_t *row, int wide) {
    uint8x16_t costs = vld1q_u8(row);
    if (wide) {
        tally.low = vaddw_u16(tally.low, vget_low_u16((uint16x8_t)costs));
        tally.high = vaddw_high_u16(tally.high, (uint16x8_t)costs);
    } else {
        tally.low = (eb_uvec)vaddw_u8((uint16x8_t)tally.low, vget_low_u8(costs));
        tally.high = (eb_uvec)vaddw_high_u8((uint16x8_t)tally.high, costs);
    }
    return tally;
}

EB_INLINE eb_uvec eb_widen_low(eb_uvec v) { return vmovl_u16(vget_low_u16((uint16x8_t)v)); }
EB_INLINE eb_uvec eb_widen_high(eb_uvec v) { return vmovl_high_u16((uint16x8_t)v); }

#include "four_lanes_derived.h"

#endif
