/* The vector layer: all that differs between cores. Algorithms are written once against it.
 *
 * A vector has EB_LANES lanes, 1 or 4. Every operation rounds as the scalar one does, and a sum
 * over an array always runs in EB_SUM_LANES interleaved parts, so the bits never depend on the
 * width. scalar.h documents each operation. Define EB_SCALAR to use it on any core. */
#ifndef EB_VECTOR_H
#define EB_VECTOR_H

#include "../bits.h"

#if defined(EB_SCALAR) || defined(EB_NO_FPU) || !defined(__GNUC__)
#include "scalar.h"
#elif defined(__aarch64__) && defined(__ARM_NEON)
#include "neon.h"
#elif defined(__SSE2__)
#include "sse2.h"
#else
#include "scalar.h"
#endif

#define EB_SUM_LANES 4
#define EB_SUM_VECTORS (EB_SUM_LANES / EB_LANES)
#define EB_QUAD (4 * EB_LANES) /* floats moved by eb_load_quad */

/* A mask of the floats that are NaN or infinite. */
EB_INLINE eb_uvec eb_is_missing(eb_uvec bits) {
    return eb_is_above(bits & ~EB_SIGN_BIT, eb_usplat(EB_EXPONENT_BITS - 1));
}

typedef struct {
    eb_vec part[EB_SUM_VECTORS];
} eb_sum;

EB_INLINE eb_sum eb_sum_zero(void) {
    eb_sum sum;
    EB_UNROLL
    for (int i = 0; i < EB_SUM_VECTORS; i++) {
        sum.part[i] = eb_splat(0.0f);
    }
    return sum;
}

/* EB_SUM_LANES aligned floats; the pointer moves past them. */
EB_INLINE void eb_load_sum(const float **from, eb_vec sum[4]) {
    if (EB_QUAD == EB_SUM_LANES) {
        eb_load_quad(from, sum, 0);
    } else {
        sum[0] = eb_load_aligned(*from);
        *from += EB_SUM_LANES;
    }
}

EB_INLINE void eb_store_sum(float **to, const eb_vec sum[4]) {
    if (EB_QUAD == EB_SUM_LANES) {
        eb_store_quad(to, sum);
    } else {
        eb_store_aligned(*to, sum[0]);
        *to += EB_SUM_LANES;
    }
}

/* Finishes a sum before the next quads are loaded, so that their registers need not be copied. */
EB_INLINE void eb_settle(eb_vec sum[4]) {
#if defined(EB_VFP)
    __asm__("" : "+t"(sum[0]), "+t"(sum[1]), "+t"(sum[2]), "+t"(sum[3]) : : "memory");
#elif defined(__aarch64__) && EB_LANES > 1
    __asm__("" : "+w"(sum[0]) : : "memory");
#else
    (void)sum;
#endif
}

/* The same for one vector of integers. */
EB_INLINE void eb_settle_words(eb_uvec *v) {
#if defined(__aarch64__) && EB_LANES > 1
    __asm__ volatile("" : "+w"(*v) : : "memory");
#else
    (void)v;
#endif
}

/* (lane 0 + lane 1) + (lane 2 + lane 3) */
EB_INLINE float eb_sum_total(eb_sum sum) {
    eb_vec low = eb_pair_add(sum.part[0], sum.part[1 % EB_SUM_VECTORS]);
    eb_vec high = eb_pair_add(sum.part[2 % EB_SUM_VECTORS], sum.part[3 % EB_SUM_VECTORS]);
    return eb_first_lane(eb_pair_add(low, high));
}

#endif
