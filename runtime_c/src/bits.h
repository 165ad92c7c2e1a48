/* Floats seen as integers: all that table scoring needs of them on a core with no FPU. */
#ifndef EB_BITS_H
#define EB_BITS_H

#include "compiler.h"

#define EB_SIGN_BIT 0x80000000u
#define EB_EXPONENT_BITS 0x7f800000u
#define EB_MANTISSA_BITS 0x007fffffu
#define EB_NAN_BITS 0x7fc00000u
#define EB_GRID_REACH 0x400000 /* steps from zero that adding a grid's magic number resolves */

typedef uint32_t EB_MAY_ALIAS eb_word;

typedef union {
    float value;
    uint32_t bits;
} eb_float_bits;

EB_INLINE uint32_t eb_bits_of(float value) {
    eb_float_bits both;
    both.value = value;
    return both.bits;
}

EB_INLINE float eb_float_of(uint32_t bits) {
    eb_float_bits both;
    both.bits = bits;
    return both.value;
}

EB_INLINE int eb_is_finite(uint32_t bits) { return (bits << 1) < (EB_EXPONENT_BITS << 1); }

/* An integer that sorts as the float does. Applied twice it gives the bits back. */
EB_INLINE int32_t eb_sort_key(uint32_t bits) {
    return (int32_t)(bits ^ ((0u - (bits >> 31)) >> 1));
}

/* A sort key in which the two zeros are one. */
EB_INLINE int32_t eb_value_key(uint32_t bits) {
    return (int32_t)(bits >> 31 ? EB_SIGN_BIT - bits : bits);
}

EB_INLINE uint32_t eb_round_up(uint32_t count, uint32_t power_of_two) {
    return (count + power_of_two - 1) & ~(power_of_two - 1);
}

EB_INLINE float eb_product(float a, float b) {
    float product = a * b;
    EB_KEEP_UNFUSED(product);
    return product;
}

/* value / step to the nearest integer, ties to even, where magic = 1.5 * 2^23 * step.
 * Saturates at EB_GRID_REACH, also for NaN. */
EB_INLINE int32_t eb_grid_steps(uint32_t bits, uint32_t magic) {
    int32_t shift = (int32_t)(magic >> 23) - (int32_t)((bits << 1) >> 24);
    uint32_t steps = EB_GRID_REACH;
    if (shift > 24) {
        return 0;
    }
    if (shift > 1) {
        uint32_t mantissa = (bits << 8) | EB_SIGN_BIT;
        uint32_t halves = mantissa >> (shift + 7);
        if (EB_UNLIKELY(mantissa << (25 - shift) == 0)) {
            halves -= (halves & 3) == 1; /* a tie above an even number goes down */
        }
        steps = (halves + 1) >> 1;
    }
    return bits >> 31 ? -(int32_t)steps : (int32_t)steps;
}

/* The bits of the float nearest to a / b, for 0 < a, b < 2^24. */
EB_INLINE uint32_t eb_quotient_bits(uint32_t a, uint32_t b) {
#if defined(EB_NO_FPU)
    uint32_t exponent = 126;
    uint32_t quotient = 0;
    for (; a < b; a <<= 1) {
        exponent--;
    }
    for (; a >= b << 1; b <<= 1) {
        exponent++;
    }
    for (int bit = 0; bit < 24; bit++, a <<= 1) {
        quotient <<= 1;
        if (a >= b) {
            a -= b;
            quotient++;
        }
    }
    /* A quotient of two 24-bit numbers is never half way between two floats. */
    return (exponent << 23) + quotient + (a > b);
#else
    return eb_bits_of((float)a / (float)b);
#endif
}

#endif
