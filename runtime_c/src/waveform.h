/* One axis of one window in the time domain: is it usable, and what are its moments? */
#ifndef EB_WAVEFORM_H
#define EB_WAVEFORM_H

#include "edgebayes.h"

#define EB_WAVEFORM_MULTIPLE 32u /* every `count` here is a multiple of this */

typedef struct {
    float mean;
    float peak;    /* the largest distance from the mean */
    float gain_db; /* by which the samples were scaled down */
    float variance;
    float fourth_moment;
} eb_waveform;

/* Returns why the samples are unusable, or fills mean, peak and gain_db. Scales extreme signals in
 * place by a power of two, so that their fourth powers fit a float. */
eb_reason eb_waveform_inspect(float *samples, uint32_t count, eb_waveform *waveform);

/* Removes the mean, measures the moments and applies a Hann window, given as its first half. */
void eb_waveform_taper(float *samples, uint32_t count, const float *hann, eb_waveform *waveform);

/* What eb_waveform_inspect looks for, in a window that is seen a part at a time. */
typedef struct {
    float low, high;
    uint32_t clipped_low, clipped_high;
    uint32_t count; /* 0 at the start */
} eb_extremes;

/* Returns the sum of the samples. If that is not finite, the extremes mean nothing. */
float eb_extremes_add(eb_extremes *extremes, const float *samples, uint32_t count);

eb_reason eb_extremes_fault(const eb_extremes *extremes);

#endif
