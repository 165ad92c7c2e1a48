#include "bands.h"
#include "decibels.h"
#include "fft.h"
#include "waveform.h"

/* Of the axis's variance, added to each band so that none is minus infinity. */
#define FLOOR 1e-12f
#define HANN_POWER 0.375f

/* Sums bands of bins as a tree of pairs, which is the same tree at any vector width. The last
 * vector of a run may read past it, by less than a quad. */
static void sum_bands(const float *from, uint32_t width, uint32_t count, float *scratch,
                      float *bands) {
    for (; width >= 4; width /= 4) {
        float *to = width == 4 ? bands : scratch;
        const float *end = to + count * (width / 4);
        for (; to < end; to += EB_LANES) {
            eb_vec v[4];
            eb_load_quad(&from, v, 0);
            eb_store(to, eb_pair_add(eb_pair_add(v[0], v[1]), eb_pair_add(v[2], v[3])));
        }
        if (width == 4) {
            return;
        }
        from = scratch;
    }
    const float *end = bands + count;
    if (width == 2) {
        for (; bands < end; bands += EB_LANES, from += 2 * EB_LANES) {
            eb_store(bands, eb_pair_add(eb_load(from), eb_load(from + EB_LANES)));
        }
    } else {
        for (; bands < end; bands += EB_LANES, from += EB_LANES) {
            eb_store(bands, eb_load(from));
        }
    }
}

/* value = 10 log10(value + floor) + offset */
EB_OUTLINE void to_decibels(float *values, uint32_t count, float floor, float offset) {
    for (const float *end = values + count; values < end; values += EB_LANES) {
        eb_vec level = eb_decibels(eb_add(eb_load(values), eb_splat(floor)));
        eb_store(values, eb_add(level, eb_splat(offset)));
    }
}

eb_reason eb_band_features(const eb_bands *bands, const eb_fft *fft, float *samples, float *power,
                           float *features) {
    eb_waveform waveform;
    eb_reason fault = eb_waveform_inspect(samples, fft->size, &waveform);
    if (fault != EB_REASON_NONE) {
        return fault;
    }
    eb_waveform_taper(samples, fft->size, fft->hann, &waveform);
    eb_fft_power(fft, samples, power);

    uint32_t count = 0;
    for (uint32_t i = 0; i < bands->run_count; i++) {
        const eb_band_run *run = eb_band_runs(bands) + i;
        sum_bands(power + run->skipped_bins, run->width, run->count, samples, features + count);
        count += run->count;
    }

    /* A band's level is its part of the mean square, or its share of all the bands. */
    const float size = (float)fft->size;
    const float per_mean_square = size * size * (EB_POWER_GAIN * HANN_POWER / 2);
    const float floor = eb_product(waveform.variance * per_mean_square, FLOOR);
    float levels[1 + EB_BANDS_STATISTICS];
    float gain_db = waveform.gain_db;
    levels[0] = per_mean_square;
    levels[1] = waveform.variance;
    if (bands->flags & EB_BANDS_SHARES) {
        float total = floor;
        for (const float *band = features; band != features + count; band++) {
            total += *band;
        }
        gain_db = 0.0f;
        levels[0] = total;
        levels[1] = total / per_mean_square; /* the RMS is of the bands alone too */
    }
    levels[2] = waveform.peak * waveform.peak / waveform.variance;
    levels[3] = waveform.fourth_moment / (waveform.variance * waveform.variance);
    to_decibels(levels, 1 + EB_BANDS_STATISTICS, 0.0f, 0.0f);
    levels[1] += waveform.gain_db;

    to_decibels(features, count, floor, gain_db - levels[0]);
    for (uint32_t i = 0; i < EB_BANDS_STATISTICS; i++) {
        if (bands->flags & EB_BANDS_RMS << i) {
            features[count++] = levels[1 + i];
        }
    }
    return EB_REASON_NONE;
}
