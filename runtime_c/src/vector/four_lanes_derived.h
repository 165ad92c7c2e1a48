/* Four-lane operations that are built from a core's own ones. */
#ifndef EB_VECTOR_FOUR_LANES_DERIVED_H
#define EB_VECTOR_FOUR_LANES_DERIVED_H

EB_INLINE void eb_store_words(void *to, eb_uvec v) { eb_store((float *)to, (eb_vec)v); }

EB_INLINE eb_uvec eb_load_few(const void *from, size_t count) {
    const eb_word *bits = (const eb_word *)from;
    if (EB_UNLIKELY(count < EB_LANES)) {
        eb_uvec few = {bits[0], count > 1 ? bits[1] : 0, count > 2 ? bits[2] : 0, 0};
        return few;
    }
    return (eb_uvec)eb_load((const float *)from);
}

EB_INLINE void eb_load_quad_bits(const float **from, eb_uvec v[4]) {
    eb_vec floats[4];
    eb_load_quad(from, floats, 0);
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        v[i] = (eb_uvec)floats[i];
    }
}

EB_INLINE void eb_store_quad_words(uint32_t **to, const eb_uvec v[4]) {
    const eb_vec floats[4] = {(eb_vec)v[0], (eb_vec)v[1], (eb_vec)v[2], (eb_vec)v[3]};
    float *at = (float *)(void *)*to;
    eb_store_quad(&at, floats);
    *to = (uint32_t *)(void *)at;
}

EB_INLINE eb_range eb_range_of(const float *at) {
    eb_range range = {eb_load(at), eb_load(at)};
    return range;
}

EB_INLINE void eb_range_store(eb_range range, float *low, float *high) {
    eb_store(low, range.low);
    eb_store(high, range.high);
}

EB_INLINE void eb_tally_subtract(eb_tally tally, const int32_t *from, int32_t *to, int wide,
                                 int bytes) {
    const eb_uvec narrow[4] = {eb_widen_low(tally.low), eb_widen_high(tally.low),
                               eb_widen_low(tally.high), eb_widen_high(tally.high)};
    const int columns = (bytes ? bytes : EB_TALLY_BYTES) >> wide;
    EB_UNROLL
    for (int i = 0; i < columns; i += 4) {
        const eb_uvec sums = !wide ? narrow[i / 4] : i == 0 ? tally.low : tally.high;
        eb_subtract_aligned(from + i, sums, to + i);
    }
}

#endif
