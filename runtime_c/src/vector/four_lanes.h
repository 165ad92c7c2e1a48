/* What Neon and SSE2 share, in the compiler's own vector operators. Needs eb_vec and eb_uvec. */
#ifndef EB_VECTOR_FOUR_LANES_H
#define EB_VECTOR_FOUR_LANES_H

#include "edge_tree.h"

#define EB_LANES 4

typedef int32_t eb_ivec __attribute__((vector_size(16), may_alias));
typedef eb_vec EB_MAY_ALIAS eb_vec_in_memory;

EB_INLINE eb_vec eb_splat(float value) {
    eb_vec v = {value, value, value, value};
    return v;
}

EB_INLINE float eb_first_lane(eb_vec v) { return v[0]; }
EB_INLINE eb_vec eb_add(eb_vec a, eb_vec b) { return a + b; }
EB_INLINE eb_vec eb_sub(eb_vec a, eb_vec b) { return a - b; }

EB_INLINE eb_vec eb_mul(eb_vec a, eb_vec b) {
    eb_vec product = a * b;
    EB_KEEP_UNFUSED(product);
    return product;
}

EB_INLINE eb_vec eb_mul_add(eb_vec sum, eb_vec a, eb_vec b) { return sum + eb_mul(a, b); }
EB_INLINE eb_vec eb_mul_sub(eb_vec sum, eb_vec a, eb_vec b) { return sum - eb_mul(a, b); }

EB_INLINE eb_uvec eb_usplat(uint32_t value) {
    eb_uvec v = {value, value, value, value};
    return v;
}

EB_INLINE eb_uvec eb_as_bits(eb_vec v) { return (eb_uvec)v; }
EB_INLINE eb_vec eb_as_floats(eb_uvec v) { return (eb_vec)v; }
EB_INLINE eb_vec eb_from_signed(eb_uvec v) { return __builtin_convertvector((eb_ivec)v, eb_vec); }
EB_INLINE eb_uvec eb_truncate(eb_vec v) { return (eb_uvec) __builtin_convertvector(v, eb_ivec); }
EB_INLINE eb_uvec eb_load_words(const void *aligned) {
    return (eb_uvec)(*(const eb_ivec *)aligned);
}

EB_INLINE eb_vec eb_load_aligned(const float *from) {
    return *(const eb_vec_in_memory *)(const void *)from;
}

EB_INLINE void eb_store_aligned(float *to, eb_vec v) { *(eb_vec_in_memory *)(void *)to = v; }

EB_INLINE void eb_subtract_aligned(const int32_t *from, eb_uvec amount, int32_t *to) {
    *(eb_ivec *)(void *)to = *(const eb_ivec *)(const void *)from - (eb_ivec)amount;
}

EB_INLINE eb_uvec eb_is_equal(eb_uvec a, eb_uvec b) { return (eb_uvec)(a == b); }
EB_INLINE eb_uvec eb_is_above(eb_uvec a, eb_uvec b) { return (eb_uvec)((eb_ivec)a > (eb_ivec)b); }
EB_INLINE eb_uvec eb_is_within(eb_uvec offset, eb_uvec span) { return (eb_uvec)(offset < span); }

EB_INLINE eb_uvec eb_drop_outside(eb_uvec v, eb_uvec *mask, eb_uvec offset, eb_uvec span) {
    *mask &= eb_is_within(offset, span);
    return v & eb_is_within(offset, span);
}

EB_INLINE eb_uvec eb_value_keys(eb_uvec bits) {
    eb_uvec is_negative = (eb_uvec)((eb_ivec)bits >> 31);
    return ((bits & ~EB_SIGN_BIT) ^ is_negative) - is_negative;
}

typedef struct {
    eb_vec low, high;
} eb_range;

#define EB_TALLY_BYTES 16
#define EB_TALLIES 3

typedef struct {
    eb_uvec low, high;
} eb_tally;

EB_INLINE eb_tally eb_tally_zero(void) {
    eb_uvec zero = {0};
    eb_tally tally = {zero, zero};
    return tally;
}

#endif
