/* Four-lane operations that are built from a core's own ones. */
#ifndef EB_VECTOR_FOUR_LANES_DERIVED_H
#define EB_VECTOR_FOUR_LANES_DERIVED_H

EB_INLINE void eb_store_words(void *to, eb_uvec v) { eb_store((float *)to, (eb_vec)v); }

EB_INLINE eb_uvec eb_load_bits(const float *from) { return (eb_uvec)eb_load(from); }

EB_INLINE eb_uvec eb_value_keys(eb_uvec bits) {
    eb_uvec is_negative = (eb_uvec)((eb_ivec)bits >> 31);
    return ((bits & ~EB_SIGN_BIT) ^ is_negative) - is_negative;
}

EB_INLINE eb_uvec eb_is_above(eb_uvec a, eb_uvec b) { return (eb_uvec)((eb_ivec)a > (eb_ivec)b); }

EB_INLINE int eb_any_outside(eb_uvec keys, eb_uvec low, eb_uvec high) {
    return eb_lanes_sum(eb_is_above(low, keys) | eb_is_above(keys, high)) != 0;
}

/* Comparing every edge beats four searches. A comparison that holds is -1. */
EB_INLINE eb_uvec eb_count_edges(eb_uvec keys, const int32_t *edges, size_t levels, size_t depth) {
    const float *at = (const float *)(const void *)edges, *end = at + 4 * levels;
    eb_uvec count = eb_usplat((uint32_t)levels);
    (void)depth;
    for (const float *last = end - 4 * (levels % 4); at != last;) {
        eb_vec v[4];
        eb_load_quad(&at, v, 0);
        count += (eb_is_above((eb_uvec)v[0], keys) + eb_is_above((eb_uvec)v[1], keys)) +
                 (eb_is_above((eb_uvec)v[2], keys) + eb_is_above((eb_uvec)v[3], keys));
    }
    for (; at != end; at += 4) {
        count += eb_is_above(eb_load_words(at), keys);
    }
    return count;
}

EB_INLINE eb_range eb_range_of(const float *at) {
    eb_range range = {eb_load(at), eb_load(at)};
    return range;
}

EB_INLINE void eb_range_store(eb_range range, float *low, float *high) {
    eb_store(low, range.low);
    eb_store(high, range.high);
}

EB_INLINE void eb_tally_subtract(eb_tally tally, const int32_t *from, int32_t *to, int wide) {
    if (wide) {
        eb_subtract_aligned(from, tally.low, to);
        eb_subtract_aligned(from + 4, tally.high, to + 4);
    } else {
        eb_subtract_aligned(from, eb_widen_low(tally.low), to);
        eb_subtract_aligned(from + 4, eb_widen_high(tally.low), to + 4);
        eb_subtract_aligned(from + 8, eb_widen_low(tally.high), to + 8);
        eb_subtract_aligned(from + 12, eb_widen_high(tally.high), to + 12);
    }
}

#endif
