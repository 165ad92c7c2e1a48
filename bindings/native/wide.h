/* Host loops that the compiler builds for several widths of x86 vectors, one chosen at load. */
#ifndef EB_HOST_WIDE_H
#define EB_HOST_WIDE_H

#include "compiler.h"

#include <stdlib.h>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define HOST_ANY_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#pragma GCC optimize("fp-contract=off")
#else
#define HOST_ANY_WIDTH
#pragma STDC FP_CONTRACT OFF
#endif

#include "vector/vector.h" /* after the pragma, which must cover what is inlined */

#include <string.h>

/* Copies four floats from `at` in each of EB_LANES rows, aligned or not, to four columns. */
EB_INLINE void transpose_four(const float *const *rows, size_t at, float *to, size_t pitch) {
    _Alignas(16) float copies[EB_LANES][4];
    const float *aligned[EB_LANES];
    eb_vec v[4];
    for (size_t lane = 0; lane < EB_LANES; lane++) {
        aligned[lane] = (const float *)memcpy(copies[lane], rows[lane] + at, sizeof copies[0]);
    }
    eb_load_transposed(aligned, 0, v);
    for (size_t i = 0; i < 4; i++) {
        eb_store(to + i * pitch, v[i]);
    }
}

#endif
