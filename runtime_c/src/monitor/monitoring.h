/* What the parts of the monitor share. */
#ifndef EB_MONITORING_H
#define EB_MONITORING_H

#include "../bits.h"
#include "edgebayes_monitor.h"

#define EB_WHOLE_LEVEL (EB_MONITOR_LEVELS - 1)
#define EB_NOT_MEASURED eb_float_of(EB_NAN_BITS)

EB_INLINE int eb_is_measured(float value) { return eb_is_finite(eb_bits_of(value)); }

EB_INLINE float eb_clamp(float value, float low, float high) {
    return value > high ? high : value > low ? value : low;
}

/* Kahan's sum: a float that holds a week has no room for one short window. */
EB_INLINE void eb_add_seconds(float *total, float *error, float seconds) {
    const float added = seconds - *error, sum = *total + added;
    *error = (sum - *total) - added;
    *total = sum;
}

/* volatile keeps memset and memcpy out of the link. */
EB_INLINE void eb_wipe(void *memory, size_t bytes) {
    for (volatile uint8_t *at = (volatile uint8_t *)memory; bytes != 0; bytes--) {
        *at++ = 0;
    }
}

EB_INLINE void eb_copy(void *to, const void *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    }
}

/* ---- ear.c: levels that no model has a say in, so that a baseline outlives the model ---- */

/* Ends a window, and returns its levels in dB; NULL until a whole block has been heard. */
const float *eb_ear_take(eb_ear *ear);

/* ---- opinion.c: what the model makes of a window ---- */

typedef enum { EB_NEUTRAL_CLASS, EB_HEALTHY_CLASS, EB_STOPPED_CLASS, EB_FAULT_CLASS } eb_meaning;

typedef struct {
    eb_meaning meaning;
    int has_orders, has_faults;
    int comb;           /* the fault that the label names, or -1 */
    const float *combs; /* NULL without orders */
    float anomaly;      /* NaN unless the model is of healthy recordings alone */
    float over, under;  /* the features' mean dB beyond those of the training data */
} eb_opinion;

void eb_read_opinion(const eb_monitor *monitor, const eb_stream *stream, const eb_result *result,
                     eb_opinion *opinion, float fault_db[EB_MONITOR_FAULTS]);

/* ---- learning.c ---- */

/* The baseline of this speed, or NULL. */
eb_speed_baseline *eb_baseline_at(eb_monitor_state *state, float rpm);

int eb_baseline_is_complete(const eb_monitor_state *state, const eb_speed_baseline *baseline);

/* Returns whether the window was wanted. `combs` may be NULL. */
int eb_learn_window(eb_monitor *monitor, float rpm, float seconds, const float *levels,
                    const float *combs);

/* The comb of this fault at the nearest speed that has learnt it, or NULL. */
const eb_usual *eb_usual_comb(const eb_monitor_state *state, float rpm, int fault);

/* The whole level of the quietest speed; NaN if none was learnt. */
float eb_quietest_level(const eb_monitor_state *state);

/* What health does not reach: the mean, plus four deviations or `least` if that is more. */
float eb_ceiling(const eb_usual *usual, float least);

/* ---- trend.c ---- */

void eb_trend_add(eb_trend *trend, uint32_t now, float value);

#endif
