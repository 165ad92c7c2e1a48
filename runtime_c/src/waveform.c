#include "waveform.h"
#include "vector/vector.h"

#define CLIPPED_RUN 4u
#define RESCALE 4294967296.0f
#define RESCALE_DB 192.65920f
#define WIDEST_SPAN 1048576.0f

/* Each four samples meet the next four before the running totals, which halves the waiting. */
EB_INLINE void scan_two_quads(const float **samples, eb_sum *sum, eb_range ranges[EB_SUM_VECTORS]) {
    eb_vec v[8];
    eb_load_quad(samples, v, 0);
    eb_load_quad(samples, v + 4, 1);
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        const int part = i % EB_SUM_VECTORS, first = EB_LANES == 1 ? i : 2 * i;
        const eb_vec a = v[first], b = v[first + EB_SUM_VECTORS];
        sum->part[part] = eb_add(sum->part[part], eb_add(a, b));
        ranges[part] = eb_range_widen(ranges[part], a, b, *samples + (first - 8) * EB_LANES);
    }
}

/* Returns the sum, and the extremes of each of the four interleaved parts. */
EB_OUTLINE float scan_samples(const float *samples, uint32_t count, float low[4], float high[4]) {
    eb_sum sum = eb_sum_zero();
    eb_range ranges[EB_SUM_VECTORS];
    EB_UNROLL
    for (int i = 0; i < EB_SUM_VECTORS; i++) {
        ranges[i] = eb_range_of(samples + i);
    }
    for (const float *end = samples + count; samples != end;) {
        scan_two_quads(&samples, &sum, ranges);
    }
    EB_UNROLL
    for (int i = 0; i < EB_SUM_VECTORS; i++) {
        eb_range_store(ranges[i], low + i, high + i);
    }
    return eb_sum_total(sum);
}

static uint32_t samples_in_runs_of(float level, const float *samples, uint32_t count) {
    uint32_t total = 0;
    uint32_t run = 0;
    for (uint32_t i = 0; i < count; i++) {
        run = samples[i] == level ? run + 1 : 0;
        total += run == CLIPPED_RUN ? CLIPPED_RUN : run > CLIPPED_RUN;
    }
    return total;
}

/* A run of four reaches all four parts, which spares most windows the search. */
static uint32_t clipped_at(const float extremes[4], const float *samples, uint32_t count) {
    int in_all =
        extremes[0] == extremes[1] && extremes[0] == extremes[2] && extremes[0] == extremes[3];
    return in_all ? samples_in_runs_of(extremes[0], samples, count) : 0;
}

EB_INLINE float larger(float a, float b) { return a > b ? a : b; }
EB_INLINE float smaller(float a, float b) { return a < b ? a : b; }

eb_reason eb_waveform_inspect(float *samples, uint32_t count, eb_waveform *waveform) {
    waveform->gain_db = 0.0f;
    for (;;) {
        float lows[4], highs[4];
        float sum = scan_samples(samples, count, lows, highs);
        if (!eb_is_finite(eb_bits_of(sum))) {
            return EB_REASON_NOT_FINITE;
        }
        float low = smaller(smaller(lows[0], lows[1]), smaller(lows[2], lows[3]));
        float high = larger(larger(highs[0], highs[1]), larger(highs[2], highs[3]));
        if (low == high) {
            return EB_REASON_FLAT;
        }
        int too_loud = high - low > WIDEST_SPAN;
        if (!too_loud && high - low >= 1.0f / WIDEST_SPAN) {
            uint32_t clipped = clipped_at(lows, samples, count) + clipped_at(highs, samples, count);
            waveform->mean = sum / (float)count;
            waveform->peak = larger(high - waveform->mean, waveform->mean - low);
            return 100 * clipped >= count ? EB_REASON_CLIPPED : EB_REASON_NONE;
        }
        for (uint32_t i = 0; i < count; i++) {
            samples[i] *= too_loud ? 1.0f / RESCALE : RESCALE;
        }
        waveform->gain_db += too_loud ? RESCALE_DB : -RESCALE_DB;
    }
}

#if !defined(EB_WITHOUT_ORDR)
EB_INLINE void merge_extreme(float found, int is_beyond, uint32_t clipped, float *extreme,
                             uint32_t *total) {
    *total = is_beyond ? clipped : found == *extreme ? *total + clipped : *total;
    *extreme = is_beyond ? found : *extreme;
}

float eb_extremes_add(eb_extremes *extremes, const float *samples, uint32_t count) {
    float lows[4], highs[4];
    const float sum = scan_samples(samples, count, lows, highs);
    const float low = smaller(smaller(lows[0], lows[1]), smaller(lows[2], lows[3]));
    const float high = larger(larger(highs[0], highs[1]), larger(highs[2], highs[3]));
    merge_extreme(low, extremes->count == 0 || low < extremes->low,
                  clipped_at(lows, samples, count), &extremes->low, &extremes->clipped_low);
    merge_extreme(high, extremes->count == 0 || high > extremes->high,
                  clipped_at(highs, samples, count), &extremes->high, &extremes->clipped_high);
    extremes->count += count;
    return sum;
}

eb_reason eb_extremes_fault(const eb_extremes *extremes) {
    if (extremes->low == extremes->high) {
        return EB_REASON_FLAT;
    }
    const uint32_t clipped = extremes->clipped_low + extremes->clipped_high;
    return clipped > (extremes->count - 1) / 100 ? EB_REASON_CLIPPED : EB_REASON_NONE;
}
#endif

/* The falling half of a Hann window is one minus the rising half. */
EB_INLINE void taper_half(float *samples, uint32_t count, const float *hann, eb_vec mean,
                          eb_sum *squares, eb_sum *fourths, int falling) {
    const float *from = samples;
    for (const float *end = samples + count; from != end;) {
        eb_vec v[4], weight[4];
        eb_load_quad(&from, v, 0);
        eb_load_quad(&hann, weight, 1);
        EB_UNROLL
        for (int i = 0; i < 4; i++) {
            const int part = i % EB_SUM_VECTORS;
            eb_vec centred = eb_sub(v[i], mean);
            eb_vec square = eb_mul(centred, centred);
            squares->part[part] = eb_add(squares->part[part], square);
            fourths->part[part] = eb_mul_add(fourths->part[part], square, square);
            v[i] = falling ? eb_mul_sub(centred, centred, weight[i]) : eb_mul(centred, weight[i]);
        }
        eb_store_quad(&samples, v);
    }
}

void eb_waveform_taper(float *samples, uint32_t count, const float *hann, eb_waveform *waveform) {
    const eb_vec mean = eb_splat(waveform->mean);
    eb_sum squares = eb_sum_zero();
    eb_sum fourths = eb_sum_zero();
    taper_half(samples, count / 2, hann, mean, &squares, &fourths, 0);
    taper_half(samples + count / 2, count / 2, hann, mean, &squares, &fourths, 1);
    waveform->variance = eb_sum_total(squares) / (float)count;
    waveform->fourth_moment = eb_sum_total(fourths) / (float)count;
}
