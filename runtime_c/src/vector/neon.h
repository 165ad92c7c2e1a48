/* Four lanes on AArch64. Loads never need more than an element's alignment. */
#ifndef EB_VECTOR_NEON_H
#define EB_VECTOR_NEON_H

#include "../bits.h"
#include <arm_neon.h>

#define EB_VECTOR_NAME "neon"
typedef float32x4_t eb_vec;
typedef uint32x4_t eb_uvec;

#include "four_lanes.h"

typedef struct EB_MAY_ALIAS {
    uint32_t word[4];
} eb_four_words;

typedef struct EB_MAY_ALIAS {
    int16_t half[4];
} eb_four_halves;

EB_INLINE eb_vec eb_pair_add(eb_vec a, eb_vec b) { return vpaddq_f32(a, b); }

EB_INLINE eb_uvec eb_min_signed(eb_uvec a, eb_uvec b) {
    return (eb_uvec)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

EB_INLINE eb_uvec eb_max_signed(eb_uvec a, eb_uvec b) {
    return (eb_uvec)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

EB_INLINE eb_uvec eb_shift_right(eb_uvec v, eb_uvec shifts) { return v >> shifts; }
EB_INLINE int32_t eb_lanes_min(eb_uvec v) { return vminvq_s32((int32x4_t)v); }
EB_INLINE int32_t eb_lanes_max(eb_uvec v) { return vmaxvq_s32((int32x4_t)v); }
EB_INLINE uint32_t eb_lanes_sum(eb_uvec v) { return vaddvq_u32(v); }

EB_INLINE eb_vec eb_reverse(eb_vec v) {
    const uint8x16_t order = {12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3};
    return (eb_vec)vqtbl1q_u8((uint8x16_t)v, order);
}

/* Under -mstrict-align GCC builds vld1q and vst1q from scalar accesses, though LD1 and ST1 are
 * legal there. */
EB_INLINE eb_vec eb_load(const float *from) {
    eb_vec v;
    __asm__("ld1 {%0.4s}, %1" : "=w"(v) : "Q"(*(const eb_four_words *)(const void *)from));
    return v;
}

EB_INLINE void eb_store(float *to, eb_vec v) {
    __asm__("st1 {%1.4s}, %0" : "=Q"(*(eb_four_words *)(void *)to) : "w"(v));
}

/* With named registers, since GCC copies the intrinsics' tuples and does not post-increment. */
#define EB_LD1(r0, r1, r2, r3)                                                                     \
    {                                                                                              \
        register eb_vec a __asm__(#r0), b __asm__(#r1), c __asm__(#r2), d __asm__(#r3);            \
        __asm__("ld1 {" #r0 ".4s-" #r3 ".4s}, [%4], #64"                                           \
                : "=w"(a), "=w"(b), "=w"(c), "=w"(d), "+r"(*from)                                  \
                :                                                                                  \
                : "memory");                                                                       \
        v[0] = a, v[1] = b, v[2] = c, v[3] = d;                                                    \
    }

EB_INLINE void eb_load_quad(const float **from, eb_vec v[4], int bank) {
    if (bank == 0) {
        EB_LD1(v16, v17, v18, v19)
    } else if (bank == 1) {
        EB_LD1(v20, v21, v22, v23)
    } else if (bank == 2) {
        EB_LD1(v24, v25, v26, v27)
    } else {
        EB_LD1(v28, v29, v30, v31)
    }
}

EB_INLINE void eb_store_quad(float **to, const eb_vec v[4]) {
    register eb_vec a __asm__("v16") = v[0], b __asm__("v17") = v[1];
    register eb_vec c __asm__("v18") = v[2], d __asm__("v19") = v[3];
    __asm__ volatile("st1 {v16.4s-v19.4s}, [%0], #64"
                     : "+r"(*to)
                     : "w"(a), "w"(b), "w"(c), "w"(d)
                     : "memory");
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
        v[0] = eb_load(from);
    } else if (axes == 2) {
        float32x4x2_t split = vld2q_f32(from);
        v[0] = split.val[0], v[1] = split.val[1];
    } else {
        float32x4x3_t split = vld3q_f32(from);
        v[0] = split.val[0], v[1] = split.val[1], v[2] = split.val[2];
    }
}

EB_INLINE int16x4_t eb_load_halves(const void *from) {
    int16x4_t halves;
    __asm__("ld1 {%0.4h}, %1" : "=w"(halves) : "Q"(*(const eb_four_halves *)from));
    return halves;
}

EB_INLINE eb_vec eb_load_u16(const uint16_t *from) {
    return vcvtq_f32_u32(vmovl_u16((uint16x4_t)eb_load_halves(from)));
}

EB_INLINE eb_vec eb_from_s16(int16x4_t samples) { return vcvtq_f32_s32(vmovl_s16(samples)); }

EB_INLINE void eb_load_axes_s16(const int16_t *from, int axes, eb_vec v[3]) {
    if (axes == 1) {
        v[0] = eb_from_s16(eb_load_halves(from));
    } else if (axes == 2) {
        int16x4x2_t split = vld2_s16(from);
        v[0] = eb_from_s16(split.val[0]), v[1] = eb_from_s16(split.val[1]);
    } else {
        int16x4x3_t split = vld3_s16(from);
        v[0] = eb_from_s16(split.val[0]), v[1] = eb_from_s16(split.val[1]);
        v[2] = eb_from_s16(split.val[2]);
    }
}

EB_INLINE eb_range eb_range_widen(eb_range range, eb_vec a, eb_vec b, const float *at) {
    eb_range wider = {vminq_f32(range.low, vminq_f32(a, b)),
                      vmaxq_f32(range.high, vmaxq_f32(a, b))};
    (void)at;
    return wider;
}

EB_INLINE int eb_all_set(eb_uvec mask) { return vminvq_u32(mask) != 0; }
EB_INLINE eb_uvec eb_small_product(eb_uvec v, uint32_t factor) { return v * factor; }

EB_INLINE void eb_store_next(uint32_t **to, eb_uvec v) {
    __asm__ volatile("st1 {%1.4s}, [%0], #16" : "+r"(*to) : "w"(v) : "memory");
}

#define EB_LD4(r0, r1, r2, r3)                                                                     \
    {                                                                                              \
        register eb_uvec a __asm__(#r0), b __asm__(#r1), c __asm__(#r2), d __asm__(#r3);           \
        __asm__("ld4 {" #r0 ".4s-" #r3 ".4s}, [%4], #64"                                           \
                : "=w"(a), "=w"(b), "=w"(c), "=w"(d), "+r"(*from)                                  \
                :                                                                                  \
                : "memory");                                                                       \
        field[0] = a, field[1] = b, field[2] = c, field[3] = d;                                    \
    }

EB_INLINE void eb_load_records(const uint32_t **from, eb_uvec field[4], int bank) {
    if (bank == 0) {
        EB_LD4(v4, v5, v6, v7)
    } else if (bank == 1) {
        EB_LD4(v20, v21, v22, v23)
    } else if (bank == 2) {
        EB_LD4(v24, v25, v26, v27)
    } else {
        EB_LD4(v28, v29, v30, v31)
    }
}

/* The magnitude of a negative float's bits, taken as an integer, is 2^31 less its own. */
EB_INLINE eb_uvec eb_quick_keys(eb_uvec bits) {
    eb_uvec keys = (eb_uvec)vabsq_s32((int32x4_t)bits);
    __asm__("bit %0.16b, %1.16b, %2.16b" : "+w"(keys) : "w"(bits), "w"(eb_usplat(EB_SIGN_BIT)));
    return keys;
}

/* Two comparisons find each lane's quarter. That becomes bits 4 and 5 of the lane's byte numbers,
 * with which TBL fetches the quarter's three edges. The answers gather at the top of the lane. */
EB_INLINE eb_uvec eb_search_tree(eb_uvec keys, const int32_t **tree) {
    const uint8x16_t own_bytes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    eb_uvec bins;
    __asm__("ld1 {v20.4s-v22.4s}, [%1], #48\n"
            "ld1 {v24.4s-v27.4s}, [%1], #64\n"
            "cmge v21.4s, %2.4s, v21.4s\n"
            "ld1 {v28.4s-v31.4s}, [%1], #64\n"
            "bit v20.16b, v22.16b, v21.16b\n"
            "cmge %0.4s, %2.4s, v20.4s\n"
            "sli %0.16b, v21.16b, #5\n"
            "ld1 {v20.4s-v23.4s}, [%1], #64\n"
            "bif %0.16b, %3.16b, %4.16b\n"
            "tbl v28.16b, {v28.16b-v31.16b}, %0.16b\n"
            "tbl v24.16b, {v24.16b-v27.16b}, %0.16b\n"
            "tbl v20.16b, {v20.16b-v23.16b}, %0.16b\n"
            "cmge v28.4s, %2.4s, v28.4s\n"
            "bit v24.16b, v20.16b, v28.16b\n"
            "sri %0.4s, v28.4s, #4\n"
            "cmge v24.4s, %2.4s, v24.4s\n"
            "sri %0.4s, v24.4s, #5"
            : "=&w"(bins), "+r"(*tree)
            : "w"(keys), "w"(own_bytes), "w"(vdupq_n_u8(0x30))
            : "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31");
    return bins >> 26;
}

/* A scalar in the first lane. GCC would spend instructions on clearing the others. */
#if defined(__clang__)
#define EB_IN_FIRST_LANE(vector, scalar) ((vector)[0] = (scalar))
#else
#define EB_IN_FIRST_LANE(vector, scalar) __asm__("" : "=w"(vector) : "0"(scalar))
#endif

EB_INLINE uint8x16_t eb_load_costs(const uint8_t *row, int bytes) {
    float32x4_t word = {0};
    float64x2_t two_words = {0};
    if (bytes == 4) {
        EB_IN_FIRST_LANE(word, *(const float EB_MAY_ALIAS *)(const void *)row);
        return (uint8x16_t)word;
    }
    if (bytes == 8) {
        EB_IN_FIRST_LANE(two_words, *(const double EB_MAY_ALIAS *)(const void *)row);
        return (uint8x16_t)two_words;
    }
    return (uint8x16_t)(bytes == 16 ? eb_load_words(row)
                                    : (eb_uvec)eb_load((const float *)(const void *)row));
}

/* Adding the rows to each other first halves the chain of additions that wait for one another. */
EB_INLINE eb_tally eb_tally_add_two(eb_tally tally, const uint8_t *row, const uint8_t *other,
                                    int wide, int bytes) {
    const uint8x16_t a = eb_load_costs(row, bytes), b = eb_load_costs(other, bytes);
    const uint16x8_t wide_a = (uint16x8_t)a, wide_b = (uint16x8_t)b;
    if (wide) {
        tally.low += vaddl_u16(vget_low_u16(wide_a), vget_low_u16(wide_b));
        tally.high += vaddl_high_u16(wide_a, wide_b);
    } else { /* no field carries into the next */
        tally.low += (eb_uvec)vaddl_u8(vget_low_u8(a), vget_low_u8(b));
        tally.high += (eb_uvec)vaddl_high_u8(a, b);
    }
    return tally;
}

EB_INLINE eb_tally eb_tally_add(eb_tally tally, const uint8_t *row, int wide, int bytes) {
    uint8x16_t costs = eb_load_costs(row, bytes);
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
