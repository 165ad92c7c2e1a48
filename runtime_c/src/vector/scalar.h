/* One lane: Cortex-M and any other core. Also the definition of what each operation means. */
#ifndef EB_VECTOR_SCALAR_H
#define EB_VECTOR_SCALAR_H

#include "../bits.h"
#include "edge_tree.h"

#if defined(__GNUC__) && defined(__arm__) && defined(__ARM_FP) && !defined(EB_NO_FPU)
#define EB_VFP 1
#define EB_VECTOR_NAME "vfp"
#elif defined(EB_NO_FPU)
#define EB_VECTOR_NAME "integer"
#else
#define EB_VECTOR_NAME "scalar"
#endif

#define EB_LANES 1
typedef float eb_vec;
typedef uint32_t eb_uvec;

/* ---- Arithmetic ---- */

EB_INLINE eb_vec eb_splat(float value) { return value; }
EB_INLINE float eb_first_lane(eb_vec v) { return v; }
EB_INLINE eb_vec eb_add(eb_vec a, eb_vec b) { return a + b; }
EB_INLINE eb_vec eb_sub(eb_vec a, eb_vec b) { return a - b; }
EB_INLINE eb_vec eb_mul(eb_vec a, eb_vec b) { return eb_product(a, b); }

/* sum + a * b and sum - a * b, rounded twice. VMLA and VMLS do that in one instruction. */
EB_INLINE eb_vec eb_mul_add(eb_vec sum, eb_vec a, eb_vec b) {
#if defined(EB_VFP)
    __asm__("vmla.f32 %0, %1, %2" : "+t"(sum) : "t"(a), "t"(b));
    return sum;
#else
    return sum + eb_product(a, b);
#endif
}

EB_INLINE eb_vec eb_mul_sub(eb_vec sum, eb_vec a, eb_vec b) {
#if defined(EB_VFP)
    __asm__("vmls.f32 %0, %1, %2" : "+t"(sum) : "t"(a), "t"(b));
    return sum;
#else
    return sum - eb_product(a, b);
#endif
}

/* The sums of neighbouring lanes of a, then of b. */
EB_INLINE eb_vec eb_pair_add(eb_vec a, eb_vec b) { return a + b; }
EB_INLINE eb_vec eb_reverse(eb_vec v) { return v; }

/* ---- Integers. C's own operators work on an eb_uvec at any width. ---- */

EB_INLINE eb_uvec eb_usplat(uint32_t value) { return value; }
EB_INLINE eb_uvec eb_as_bits(eb_vec v) { return eb_bits_of(v); }
EB_INLINE eb_vec eb_as_floats(eb_uvec v) { return eb_float_of(v); }
EB_INLINE eb_vec eb_from_signed(eb_uvec v) { return (float)(int32_t)v; }
EB_INLINE eb_uvec eb_truncate(eb_vec v) { return (uint32_t)(int32_t)v; }
EB_INLINE eb_uvec eb_min_signed(eb_uvec a, eb_uvec b) { return (int32_t)a < (int32_t)b ? a : b; }
EB_INLINE eb_uvec eb_max_signed(eb_uvec a, eb_uvec b) { return (int32_t)a > (int32_t)b ? a : b; }

/* For v below 2^24 and shifts below 32. */
EB_INLINE eb_uvec eb_shift_right(eb_uvec v, eb_uvec shifts) { return v >> shifts; }

EB_INLINE int32_t eb_lanes_min(eb_uvec v) { return (int32_t)v; }
EB_INLINE int32_t eb_lanes_max(eb_uvec v) { return (int32_t)v; }
EB_INLINE uint32_t eb_lanes_sum(eb_uvec v) { return v; }
EB_INLINE eb_uvec eb_load_words(const void *aligned) { return *(const eb_word *)aligned; }
EB_INLINE void eb_store_words(void *to, eb_uvec v) { *(eb_word *)to = v; }

/* ---- Memory. Only the _aligned forms need more than a float's alignment. ---- */

EB_INLINE eb_vec eb_load(const float *from) { return *from; }
EB_INLINE void eb_store(float *to, eb_vec v) { *to = v; }
EB_INLINE eb_vec eb_load_u16(const uint16_t *from) { return (float)*from; }
EB_INLINE eb_vec eb_load_aligned(const float *from) { return *from; }
EB_INLINE void eb_store_aligned(float *to, eb_vec v) { *to = v; }

/* Four consecutive vectors; the pointer moves past them. Quads that are live together should use
 * different banks, 0 to 3, and stores use bank 0: the instructions need consecutive registers. */
#if defined(EB_VFP)
#define EB_VLDM(r0, r1, r2, r3)                                                                    \
    {                                                                                              \
        register float a __asm__(#r0), b __asm__(#r1), c __asm__(#r2), d __asm__(#r3);             \
        __asm__("vldmia %4!, {" #r0 "-" #r3 "}"                                                    \
                : "=t"(a), "=t"(b), "=t"(c), "=t"(d), "+r"(*from)                                  \
                :                                                                                  \
                : "memory");                                                                       \
        v[0] = a, v[1] = b, v[2] = c, v[3] = d;                                                    \
    }

EB_INLINE void eb_load_quad(const float **from, eb_vec v[4], int bank) {
    if (bank == 0) {
        EB_VLDM(s4, s5, s6, s7)
    } else if (bank == 1) {
        EB_VLDM(s8, s9, s10, s11)
    } else if (bank == 2) {
        EB_VLDM(s12, s13, s14, s15)
    } else {
        EB_VLDM(s16, s17, s18, s19)
    }
}

EB_INLINE void eb_store_quad(float **to, const eb_vec v[4]) {
    register float a __asm__("s4") = v[0], b __asm__("s5") = v[1];
    register float c __asm__("s6") = v[2], d __asm__("s7") = v[3];
    __asm__ volatile("vstmia %0!, {s4-s7}" : "+r"(*to) : "t"(a), "t"(b), "t"(c), "t"(d) : "memory");
}
#else
EB_INLINE void eb_load_quad(const float **from, eb_vec v[4], int bank) {
    (void)bank;
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        v[i] = *(*from)++;
    }
}

EB_INLINE void eb_store_quad(float **to, const eb_vec v[4]) {
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        *(*to)++ = v[i];
    }
}
#endif

/* Lane i of v[j] is rows[i][at + j]. Each row is aligned. */
EB_INLINE void eb_load_transposed(const float *const rows[EB_LANES], int at, eb_vec v[4]) {
    EB_UNROLL
    for (int j = 0; j < 4; j++) {
        v[j] = rows[0][at + j];
    }
}

/* EB_LANES instants of interleaved samples, as one vector per axis. */
EB_INLINE void eb_load_axes(const float *from, int axes, eb_vec v[3]) {
    EB_UNROLL
    for (int axis = 0; axis < axes; axis++) {
        v[axis] = from[axis];
    }
}

EB_INLINE void eb_load_axes_s16(const int16_t *from, int axes, eb_vec v[3]) {
    EB_UNROLL
    for (int axis = 0; axis < axes; axis++) {
        v[axis] = (float)from[axis];
    }
}

/* ---- The running minimum and maximum of each lane, for finite values ---- */

/* Kept as sort keys, since a float comparison takes two instructions even with an FPU. */
typedef struct {
    uint32_t low, span;
} eb_range;

EB_INLINE eb_range eb_range_of(const float *at) {
    eb_range range = {(uint32_t)eb_sort_key(*(const eb_word *)at), 0};
    return range;
}

EB_INLINE eb_range eb_range_with(eb_range range, const float *at) {
    int32_t key = eb_sort_key(*(const eb_word *)at);
    uint32_t above_low = (uint32_t)key - range.low;
    if (EB_UNLIKELY(above_low > range.span)) {
        if (key < (int32_t)range.low) {
            range.span -= above_low;
            range.low = (uint32_t)key;
        } else {
            range.span = above_low;
        }
    }
    return range;
}

/* a and b are the vectors stored `at` and four floats later: each core takes the form that it
 * reaches faster. */
EB_INLINE eb_range eb_range_widen(eb_range range, eb_vec a, eb_vec b, const float *at) {
    (void)a, (void)b;
    return eb_range_with(eb_range_with(range, at), at + 4);
}

EB_INLINE void eb_range_store(eb_range range, float *low, float *high) {
    *low = eb_float_of((uint32_t)eb_sort_key(range.low));
    *high = eb_float_of((uint32_t)eb_sort_key(range.low + range.span));
}

/* ---- Masks: all ones in the lanes where something holds ---- */

EB_INLINE eb_uvec eb_is_equal(eb_uvec a, eb_uvec b) { return 0u - (a == b); }
EB_INLINE eb_uvec eb_is_above(eb_uvec a, eb_uvec b) { return 0u - ((int32_t)a > (int32_t)b); }
EB_INLINE eb_uvec eb_is_within(eb_uvec offset, eb_uvec span) { return 0u - (offset < span); }
EB_INLINE int eb_all_set(eb_uvec mask) { return mask != 0; }

/* Clears v and `mask` in the rare lanes whose offset is not within the span. */
EB_INLINE eb_uvec eb_drop_outside(eb_uvec v, eb_uvec *mask, eb_uvec offset, eb_uvec span) {
    if (EB_UNLIKELY(offset >= span)) {
        EB_KEEP_BRANCH();
        v = *mask = 0;
    }
    return v;
}

/* ---- Finding table rows ---- */

/* A record of four words per lane, as a vector per word. The pointer is aligned, and moves on.
 * Records that are live together should use different banks, and leave quads bank 0. */
EB_INLINE void eb_load_records(const uint32_t **from, eb_uvec field[4], int bank) {
    (void)bank;
#if defined(__GNUC__) && defined(__thumb2__) && defined(__OPTIMIZE__)
    register uint32_t a __asm__("r3"), b __asm__("r4"), c __asm__("r5"), d __asm__("r6");
    __asm__("ldmia %4!, {r3-r6}" : "=&r"(a), "=&r"(b), "=&r"(c), "=&r"(d), "+r"(*from));
    field[0] = a, field[1] = b, field[2] = c, field[3] = d;
#else
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        field[i] = *(*from)++;
    }
#endif
}

/* `count` words, or of a vector's worth if there are more; then zeros. */
EB_INLINE eb_uvec eb_load_few(const void *from, size_t count) {
    (void)count;
    return *(const eb_word *)from;
}

EB_INLINE void eb_load_quad_bits(const float **from, eb_uvec v[4]) {
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        v[i] = *(const eb_word *)(*from)++;
    }
}

EB_INLINE void eb_store_quad_words(uint32_t **to, const eb_uvec v[4]) {
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        *(*to)++ = v[i];
    }
}

/* To any word; the pointer moves on. */
EB_INLINE void eb_store_next(uint32_t **to, eb_uvec v) { *(*to)++ = v; }

/* For factors below 2^15. */
EB_INLINE eb_uvec eb_small_product(eb_uvec v, uint32_t factor) { return v * factor; }

EB_INLINE eb_uvec eb_value_keys(eb_uvec bits) { return (uint32_t)eb_value_key(bits); }

/* The same, except that -0 may become the lowest key of all. */
EB_INLINE eb_uvec eb_quick_keys(eb_uvec bits) { return eb_value_keys(bits); }

EB_INLINE eb_uvec eb_leaf(uint32_t bin) {
    EB_KEEP_BRANCH();
    return bin;
}

/* Per lane, how many of a tree's edges, four words apart, are at most the key. The pointer is
 * aligned, and moves past the tree. */
EB_INLINE eb_uvec eb_search_tree(eb_uvec key, const int32_t **tree) {
    const int32_t *edges = *tree;
    *tree += (size_t)4 * EB_TREE_EDGES;
#define EB_REACHES(n) ((int32_t)key >= edges[(size_t)4 * EB_TREE_PLACE(n)])
#define EB_AMONG_2(n) (EB_REACHES(n) ? eb_leaf((n) + 1) : eb_leaf(n))
#define EB_AMONG_4(n) (EB_REACHES((n) + 1) ? EB_AMONG_2((n) + 2) : EB_AMONG_2(n))
#define EB_AMONG_8(n) (EB_REACHES((n) + 3) ? EB_AMONG_4((n) + 4) : EB_AMONG_4(n))
    uint32_t bin = EB_REACHES(7u) ? EB_AMONG_8(8u) : EB_AMONG_8(0u);
    EB_KEEP_POINTER(bin); /* or what follows is copied into each branch */
    return bin;
}

/* ---- Summing table rows ----
 *
 * A tally sums EB_TALLY_BYTES bytes of up to 256 rows, as 8-bit or (wide) 16-bit costs.
 * EB_TALLIES of them fit in the registers. `bytes` is how many of a row's count, and how it is
 * aligned: 4, 8 or 16. With 0, all count and the row is aligned to a word. */

#define EB_TALLY_BYTES 4
#define EB_TALLIES (EB_HAS_FEW_REGISTERS ? 1 : 3)

/* `whole` lets the fields carry into each other; knowing the odd ones undoes that at the end. */
typedef struct {
    uint32_t whole, odd;
} eb_tally;

EB_INLINE eb_tally eb_tally_zero(void) {
    eb_tally tally = {0, 0};
    return tally;
}

EB_INLINE eb_tally eb_tally_add(eb_tally tally, const uint8_t *row, int wide, int bytes) {
    uint32_t costs = *(const eb_word *)(const void *)row;
    (void)bytes;
    tally.whole += costs;
    if (wide) {
        tally.odd += costs >> 16;
    } else {
#if defined(__GNUC__) && defined(__ARM_FEATURE_SIMD32) && defined(__arm__)
        __asm__("uxtab16 %0, %0, %1, ror #8" : "+r"(tally.odd) : "r"(costs));
#else
        tally.odd += (costs >> 8) & 0x00ff00ffu;
#endif
    }
    return tally;
}

EB_INLINE eb_tally eb_tally_add_two(eb_tally tally, const uint8_t *row, const uint8_t *other,
                                    int wide, int bytes) {
    return eb_tally_add(eb_tally_add(tally, row, wide, bytes), other, wide, bytes);
}

/* to[i] = from[i] - the tally's i-th sum; both aligned. */
EB_INLINE void eb_tally_subtract(eb_tally tally, const int32_t *from, int32_t *to, int wide,
                                 int bytes) {
    (void)bytes;
    uint32_t even = tally.whole - (tally.odd << (wide ? 16 : 8));
    if (wide) {
        to[0] = from[0] - (int32_t)even;
        to[1] = from[1] - (int32_t)tally.odd;
    } else {
        to[0] = from[0] - (int32_t)(even & 0xffffu);
        to[1] = from[1] - (int32_t)(tally.odd & 0xffffu);
        to[2] = from[2] - (int32_t)(even >> 16);
        to[3] = from[3] - (int32_t)(tally.odd >> 16);
    }
}

#endif
