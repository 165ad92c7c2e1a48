/* Flattens the spectrum by linear prediction, so that impacts stand out wherever they ring. */
#ifndef EB_WHITENING_H
#define EB_WHITENING_H

#include "edgebayes.h"

#define EB_LAGS 16
#define EB_PAST 20 /* floats; the filter has EB_LAGS + 3 taps */
#define EB_WHITENING_SCRATCH (2 * (EB_BLOCK + EB_PAST))

/* All zeros is the start. */
typedef struct {
    float past[EB_PAST]; /* differences */
    float taps[EB_PAST];
    float correlation[EB_LAGS + 1];
    float last_sample;
    uint32_t blocks, lessons;
} eb_whitening;

/* Whitens a block, and applies the 1 - z^-2 that all the envelope's band-passes share. `hann` is
 * a window of the block's length, or NULL if the block is not to be learnt from. All is aligned,
 * and the float before the samples is readable. */
void eb_whiten(eb_whitening *state, const float *samples, const float *hann, float *scratch,
               float *white);

#endif
