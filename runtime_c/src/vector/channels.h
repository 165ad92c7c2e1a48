/* Four filters side by side: an eb_sum seen as four channels, whatever the vector's width. */
#ifndef EB_VECTOR_CHANNELS_H
#define EB_VECTOR_CHANNELS_H

#include "vector.h"

#define EB_CHANNELS EB_SUM_LANES
#define EB_CODE_SHIFT 15 /* a code is bits 30 to 15 of a float, so nearly its logarithm */

typedef eb_sum eb_channels;

#define EB_EACH_PART(i)                                                                            \
    EB_UNROLL                                                                                      \
    for (int i = 0; i < EB_SUM_VECTORS; i++)

EB_INLINE eb_channels eb_load_channels(const float *aligned) {
    eb_channels channels;
    EB_EACH_PART(i) { channels.part[i] = eb_load_aligned(aligned + i); }
    return channels;
}

EB_INLINE void eb_store_channels(float *aligned, eb_channels channels) {
    EB_EACH_PART(i) { eb_store_aligned(aligned + i, channels.part[i]); }
}

/* eb_lanes_before(last, v) has in each lane what came one before, where `last` came before `v`.
 * eb_shift_channels(x, v) is (x, v0, v1, v2): each channel feeds the next.
 * eb_store_codes puts the codes of channels 0 and 1 in one word, and of 2 and 3 in another. */
#if EB_LANES == 1
EB_INLINE float eb_last_lane(eb_vec v) { return v; }

EB_INLINE eb_vec eb_lanes_before(eb_vec last, eb_vec v) {
    (void)v;
    return last;
}

EB_INLINE eb_channels eb_shift_channels(eb_vec first, eb_channels v) {
    eb_channels shifted = {{first, v.part[0], v.part[1], v.part[2]}};
    return shifted;
}

EB_INLINE uint32_t eb_code_pair(float low, float high) {
    return (eb_bits_of(low) >> EB_CODE_SHIFT & 0xffffu) | (eb_bits_of(high) >> EB_CODE_SHIFT) << 16;
}

EB_INLINE void eb_store_codes(uint32_t *first, uint32_t *second, eb_channels v) {
    *first = eb_code_pair(v.part[0], v.part[1]);
    *second = eb_code_pair(v.part[2], v.part[3]);
}
#else
EB_INLINE float eb_last_lane(eb_vec v) { return v[3]; }

EB_INLINE eb_vec eb_lanes_before(eb_vec last, eb_vec v) {
#if defined(__aarch64__)
    return vextq_f32(last, v, 3);
#else
    return _mm_move_ss(_mm_shuffle_ps(v, v, 0x90), _mm_shuffle_ps(last, last, 0xff));
#endif
}

EB_INLINE eb_channels eb_shift_channels(eb_vec first, eb_channels v) {
    v.part[0] = eb_lanes_before(first, v.part[0]);
    return v;
}

EB_INLINE void eb_store_codes(uint32_t *first, uint32_t *second, eb_channels v) {
#if defined(__aarch64__)
    uint32x2_t pairs = (uint32x2_t)vshrn_n_u32(eb_as_bits(v.part[0]), EB_CODE_SHIFT);
#else
    __m128i codes = _mm_srai_epi32((__m128i)(eb_as_bits(v.part[0]) << 1), 16);
    eb_uvec pairs = (eb_uvec)_mm_packs_epi32(codes, codes);
#endif
    *first = pairs[0];
    *second = pairs[1];
}
#endif

/* Finishes a quad of sums before the next is loaded, so that no register need be copied. */
EB_INLINE void eb_settle_quad(eb_vec v[4]) {
#if defined(EB_VFP)
    __asm__ volatile("" : "+t"(v[0]), "+t"(v[1]), "+t"(v[2]), "+t"(v[3]) : : "memory");
#elif defined(__aarch64__) && EB_LANES > 1
    __asm__ volatile("" : "+w"(v[0]), "+w"(v[1]), "+w"(v[2]), "+w"(v[3]) : : "memory");
#else
    (void)v;
#endif
}

EB_INLINE void eb_settle_channels(eb_channels *channels) {
#if EB_LANES == 1
    eb_settle_quad(channels->part);
#elif defined(__aarch64__)
    __asm__ volatile("" : "+w"(channels->part[0]) : : "memory");
#else
    (void)channels;
#endif
}

/* The next float in every lane; the pointer moves past it. */
EB_INLINE eb_vec eb_load_splat(const float **from) {
#if defined(__aarch64__) && EB_LANES > 1
    eb_vec v;
    __asm__("ld1r {%0.4s}, [%1], #4" : "=w"(v), "+r"(*from) : "m"(**from));
    return v;
#else
    return eb_splat(*(*from)++);
#endif
}

/* 0, 1, 2, 3 */
EB_INLINE eb_uvec eb_lane_numbers(void) {
#if EB_LANES == 1
    return 0;
#else
    eb_uvec numbers = {0, 1, 2, 3};
    return numbers;
#endif
}

#endif
