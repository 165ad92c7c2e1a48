/* Our own logarithm, so that it is the same on every core. */
#ifndef EB_DECIBELS_H
#define EB_DECIBELS_H

#include "vector/vector.h"

/* 10 log10(v) for a positive normal v, within 0.0001 dB. */
EB_INLINE eb_vec eb_decibels(eb_vec v) {
    /* Interpolates 10 log10 at the six Chebyshev points of [1, 2]. */
    static const float series[6] = {0.1294578164f, -1.211686015f, 4.7847943305f,
                                    -10.50558090f, 15.195558547f, -8.392494201f};
    eb_vec exponent = eb_from_signed((eb_as_bits(v) >> 23) - 127);
    eb_vec mantissa = eb_as_floats((eb_as_bits(v) & EB_MANTISSA_BITS) | 0x3f800000u);
    eb_vec sum = eb_splat(series[0]);
    EB_UNROLL
    for (int i = 1; i < 6; i++) {
        sum = eb_add(eb_mul(sum, mantissa), eb_splat(series[i]));
    }
    return eb_mul_add(sum, exponent, eb_splat(3.0103f));
}

#endif
