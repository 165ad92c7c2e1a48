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

/* (lane 0 + lane 1) + (lane 2 + lane 3) */
EB_INLINE float eb_sum_total(eb_sum sum) {
    eb_vec low = eb_pair_add(sum.part[0], sum.part[1 % EB_SUM_VECTORS]);
    eb_vec high = eb_pair_add(sum.part[2 % EB_SUM_VECTORS], sum.part[3 % EB_SUM_VECTORS]);
    return eb_first_lane(eb_pair_add(low, high));
}

#endif
