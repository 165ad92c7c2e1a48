/* Four envelopes and the raw signal, resampled from time to the shaft's angle. */
#ifndef EB_ENVELOPE_H
#define EB_ENVELOPE_H

#include "orders.h"

#define EB_WHOLE_CELL (1u << 24) /* angles count in these parts of a cell */

/* A cell is a mean under a triangle that is two cells wide. Summing twice gives its slopes with no
 * multiplication per sample. All zeros is the start of a window. */
typedef struct {
    float delays[2][4];
    float sum[4], sum_of_sums[4], risen[4];
    float raw_sum, raw_sum_of_sums, raw_risen, weight_risen;
    uint32_t angle, taken; /* within the cell under way, and its samples so far */
    uint32_t step;         /* the last angle per sample */
} eb_envelope;

/* Adds cells from number `filled` on, until the samples end or the window is full. Returns how
 * many there are then. `step` is the angle per sample, from 1 to EB_WHOLE_CELL. */
uint32_t eb_envelope_cells(eb_envelope *state, const eb_orders *orders, const float *raw,
                           const float *white, uint32_t count, uint32_t step, eb_cells *cells,
                           uint32_t filled);

#endif
