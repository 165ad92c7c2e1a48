/* A straight line through the means of velocity. Points start a minute long, and merge in pairs
 * until they cover 8.5 hours each; from then on the oldest falls out. */
#include "monitoring.h"

#define FIRST_INTERVAL 60u
#define LAST_INTERVAL (FIRST_INTERVAL << 9)
#define FEWEST_POINTS 8u
#define CLEAR_SLOPE 5.0f /* standard errors; neighbouring points are not independent */
#define SECONDS_PER_DAY 86400.0f
#define FARTHEST_DAYS 3650.0f

static void make_room(eb_trend *trend) {
    const int merges = trend->interval < LAST_INTERVAL;
    trend->count = merges ? EB_TREND_POINTS / 2 : EB_TREND_POINTS - 1;
    trend->interval <<= merges;
    for (uint32_t i = 0; i < trend->count; i++) {
        const uint32_t first = merges ? 2 * i : i + 1, second = merges ? first + 1 : first;
        trend->times[i] = trend->times[first] + (trend->times[second] - trend->times[first]) / 2;
        trend->values[i] = eb_product(trend->values[first] + trend->values[second], 0.5f);
    }
}

void eb_trend_add(eb_trend *trend, uint32_t now, float value) {
    trend->interval = trend->interval != 0 ? trend->interval : FIRST_INTERVAL;
    if (trend->windows != 0 && now - trend->opened >= trend->interval) {
        if (trend->count == EB_TREND_POINTS) {
            make_room(trend);
        }
        trend->times[trend->count] = trend->opened + (trend->last - trend->opened) / 2;
        trend->values[trend->count++] = trend->mean;
        trend->windows = 0;
    }
    if (trend->windows++ == 0) {
        trend->opened = now;
    }
    trend->last = now;
    trend->mean += (value - trend->mean) / (float)trend->windows;
}

EB_INLINE float days_ago(const eb_monitor_state *state, uint32_t point) {
    return (float)(state->clock_seconds - state->trend.times[point]) / SECONDS_PER_DAY;
}

float eb_monitor_days_until(const eb_monitor *monitor, float limit_mm_s) {
    const eb_monitor_state *state = &monitor->state;
    const eb_trend *trend = &state->trend;
    if (trend->count < FEWEST_POINTS || !(limit_mm_s > 0.0f)) {
        return EB_NOT_MEASURED;
    }
    const float count = (float)trend->count;
    float mean_age = 0.0f, mean = 0.0f, xx = 0.0f, xy = 0.0f, yy = 0.0f;
    for (uint32_t i = 0; i < trend->count; i++) {
        mean_age += days_ago(state, i) / count;
        mean += trend->values[i] / count;
    }
    for (uint32_t i = 0; i < trend->count; i++) {
        const float x = mean_age - days_ago(state, i), y = trend->values[i] - mean;
        xx += eb_product(x, x), xy += eb_product(x, y), yy += eb_product(y, y);
    }
    const float slope = xy / xx, explained = eb_product(slope, xy);
    const int is_clear =
        eb_product(explained, count - 2.0f) > eb_product(CLEAR_SLOPE * CLEAR_SLOPE, yy - explained);
    if (!(is_clear && slope > 0.0f)) {
        return trend->values[trend->count - 1] >= limit_mm_s ? 0.0f : EB_NOT_MEASURED;
    }
    const float days = (limit_mm_s - mean) / slope - mean_age;
    return days < FARTHEST_DAYS ? eb_clamp(days, 0.0f, FARTHEST_DAYS) : EB_NOT_MEASURED;
}
