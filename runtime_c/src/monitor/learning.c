/* The healthy baseline: a running mean and variance of each level, per speed. */
#include "monitoring.h"

#define SAME_SPEED 0.05f /* between two baselines, at least; each serves up to this far */
#define FEWEST_WINDOWS 8u
#define MOST_WINDOWS 0x100000u /* beyond which a float would stop taking a window in */
#define DEVIATIONS 4.0f

/* As a share of the lower one. No speed is far from every speed. */
static float speed_gap(float a, float b) {
    const float low = a < b ? a : b, high = a < b ? b : a;
    return low > 0.0f ? (high - low) / low : high > 0.0f ? FLT_MAX : 0.0f;
}

eb_speed_baseline *eb_baseline_at(eb_monitor_state *state, float rpm) {
    eb_speed_baseline *nearest = NULL;
    float least = SAME_SPEED;
    for (uint32_t i = 0; i < state->speed_count; i++) {
        const float gap = speed_gap(rpm, state->speeds[i].rpm);
        if (gap < least) {
            least = gap, nearest = state->speeds + i;
        }
    }
    return nearest;
}

int eb_baseline_is_complete(const eb_monitor_state *state, const eb_speed_baseline *baseline) {
    return baseline != NULL && baseline->windows >= FEWEST_WINDOWS &&
           (state->is_frozen || baseline->seconds >= baseline->wanted_seconds);
}

/* Once all are taken, a new speed displaces the unfinished one that has learnt the least. */
static eb_speed_baseline *free_baseline(eb_monitor_state *state) {
    if (state->speed_count < EB_MONITOR_SPEEDS) {
        return state->speeds + state->speed_count++;
    }
    eb_speed_baseline *least = NULL;
    for (eb_speed_baseline *one = state->speeds; one != state->speeds + EB_MONITOR_SPEEDS; one++) {
        if (!eb_baseline_is_complete(state, one) && (!least || one->seconds < least->seconds)) {
            least = one;
        }
    }
    return least;
}

static void take_in(eb_usual *usual, const float *values, int count, uint32_t *windows) {
    *windows += *windows < MOST_WINDOWS;
    for (int i = 0; i < count; i++) {
        const float before = values[i] - usual[i].mean;
        usual[i].mean += before / (float)*windows;
        const float square = eb_product(before, values[i] - usual[i].mean);
        usual[i].variance += (square - usual[i].variance) / (float)*windows;
    }
}

int eb_learn_window(eb_monitor *monitor, float rpm, float seconds, const float *levels,
                    const float *combs) {
    eb_monitor_state *state = &monitor->state;
    const int is_vouched = state->vouched_seconds > 0.0f;
    eb_speed_baseline *baseline = eb_baseline_at(state, rpm);
    if (state->is_frozen || (!is_vouched && eb_baseline_is_complete(state, baseline))) {
        return 0;
    }
    if (baseline == NULL) {
        baseline = free_baseline(state);
        if (baseline == NULL) {
            return 0;
        }
        eb_wipe(baseline, sizeof *baseline);
        baseline->rpm = rpm;
        baseline->wanted_seconds = monitor->config.learn_seconds;
    }
    eb_add_seconds(&baseline->seconds, &baseline->seconds_error, seconds);
    if (is_vouched && state->vouched_seconds <= seconds) {
        baseline->wanted_seconds = baseline->seconds; /* the user said how long is enough */
    }
    take_in(baseline->levels, levels, EB_MONITOR_LEVELS, &baseline->windows);
    if (combs != NULL) {
        take_in(baseline->combs, combs, EB_MONITOR_FAULTS, &baseline->comb_windows);
    }
    return 1;
}

const eb_usual *eb_usual_comb(const eb_monitor_state *state, float rpm, int fault) {
    const eb_speed_baseline *nearest = NULL;
    for (uint32_t i = 0; i < state->speed_count; i++) {
        const eb_speed_baseline *one = state->speeds + i;
        if (one->comb_windows >= FEWEST_WINDOWS &&
            (nearest == NULL || speed_gap(rpm, one->rpm) < speed_gap(rpm, nearest->rpm))) {
            nearest = one;
        }
    }
    return nearest != NULL ? nearest->combs + fault : NULL;
}

float eb_quietest_level(const eb_monitor_state *state) {
    float quietest = EB_NOT_MEASURED;
    for (uint32_t i = 0; i < state->speed_count; i++) {
        const float level = state->speeds[i].levels[EB_WHOLE_LEVEL].mean;
        if (state->speeds[i].windows >= FEWEST_WINDOWS && !(level > quietest)) {
            quietest = level;
        }
    }
    return quietest;
}

float eb_ceiling(const eb_usual *usual, float least) {
    float margin = least;
    const float square = eb_product(DEVIATIONS * DEVIATIONS, usual->variance);
    if (square > eb_product(least, least)) { /* Newton's root, from half the exponent */
        margin = eb_float_of((eb_bits_of(square) >> 1) + 0x1fc00000u);
        margin = eb_product(margin + square / margin, 0.5f);
    }
    return usual->mean + margin;
}
