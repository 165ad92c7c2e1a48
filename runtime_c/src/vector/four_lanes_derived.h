/* Four-lane operations that are built from a core's own ones. */
#ifndef EB_VECTOR_FOUR_LANES_DERIVED_H
#define EB_VECTOR_FOUR_LANES_DERIVED_H

EB_INLINE void eb_store_words(void *to, eb_uvec v) { eb_store((float *)to, (eb_vec)v); }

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
