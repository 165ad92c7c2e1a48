/* The band front end: a window of one axis to band levels and statistics, all in dB. */
#ifndef EB_BANDS_H
#define EB_BANDS_H

#include "format.h"

#define EB_TAG_BAND EB_TAG('B', 'A', 'N', 'D')

#if !defined(EB_WITHOUT_BAND) || !defined(EB_WITHOUT_BASE) || !defined(EB_WITHOUT_LIFE)
#define EB_WITH_BANDS 1
#endif

#define EB_BANDS_SHARES 1u
#define EB_BANDS_RMS 2u
#define EB_BANDS_CREST 4u
#define EB_BANDS_KURTOSIS 8u
#define EB_BANDS_STATISTICS 3

/* Then the runs. */
typedef struct {
    uint32_t sample_rate, window;
    uint16_t axes, flags;
    uint32_t run_count;
} eb_bands;

typedef struct {
    uint16_t skipped_bins, width, count;
} eb_band_run;

#define EB_FEATURE_MARGIN 4u /* floats past the last feature that may be overwritten */

/* Writes the axis's features, or returns why it has none. Destroys the samples. */
eb_reason eb_band_features(const eb_bands *bands, const eb_fft *fft, float *samples, float *power,
                           float *features);

EB_INLINE const eb_band_run *eb_band_runs(const eb_bands *bands) {
    return (const eb_band_run *)(const void *)(bands + 1);
}

EB_INLINE uint32_t eb_bands_bytes(const eb_bands *bands) {
    return (uint32_t)(sizeof *bands + bands->run_count * sizeof(eb_band_run));
}

/* What a front end that builds on bands adds to their section. */
EB_INLINE const void *eb_after_bands(const eb_bands *bands) {
    return (const uint8_t *)bands + eb_round_up(eb_bands_bytes(bands), 4);
}

#endif
