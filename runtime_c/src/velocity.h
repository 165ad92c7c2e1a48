/* The RMS of velocity from 10 to 1000 Hz, from acceleration. The host designs the filter. */
#ifndef EB_VELOCITY_H
#define EB_VELOCITY_H

#include "orders.h"

/* All zeros is the start. */
typedef struct {
    float delays[2][4], outputs[4];
    float sum, sum_of_sums, risen; /* of the decimator */
    float offset, squares;
    uint32_t gathered, settled_samples, steps;
} eb_velocity;

/* `mean` is that of the samples, of which there are at most EB_BLOCK. Scratch takes as many. */
void eb_velocity_add(eb_velocity *state, const eb_orders *orders, const float *samples,
                     uint32_t count, float mean, float *scratch);

/* In mm/s since the last call; NaN if it is not measured, or the filter has not yet settled. */
float eb_velocity_take(eb_velocity *state, const eb_orders *orders);

#endif
