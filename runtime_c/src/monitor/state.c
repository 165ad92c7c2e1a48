/* Starting, steering, storing and reading a monitor. */
#include "monitoring.h"

#define STATE_VERSION 1u
#define HOLD_SECONDS 5.0f
#define LEARN_SECONDS 3600.0f
#define RISE_DB 8.0f

EB_INLINE float or_default(float value, float fallback) { return value > 0.0f ? value : fallback; }

void eb_monitor_init(eb_monitor *monitor, const eb_monitor_config *config) {
    eb_wipe(monitor, sizeof *monitor);
    eb_copy(&monitor->config, config, sizeof *config);
    monitor->config.hold_seconds = or_default(config->hold_seconds, HOLD_SECONDS);
    monitor->config.learn_seconds = or_default(config->learn_seconds, LEARN_SECONDS);
    monitor->config.rise_db = or_default(config->rise_db, RISE_DB);
}

uint32_t eb_monitor_silence(eb_monitor *monitor) {
    eb_monitor_state *state = &monitor->state;
    const uint32_t raised = ~state->active & 1u << EB_ALARM_SILENT;
    state->alarms_raised += raised != 0;
    state->active |= raised;
    state->evidence[EB_ALARM_SILENT] = 1.0f;
    return raised;
}

void eb_monitor_wait(eb_monitor *monitor, uint32_t seconds) {
    monitor->state.clock_seconds += seconds;
}

const char *eb_monitor_alarm_name(const eb_monitor *monitor, eb_alarm alarm) {
    const eb_monitor_state *state = &monitor->state;
    switch (alarm) {
    case EB_ALARM_SILENT:
        return "sensor_silent";
    case EB_ALARM_SIGNAL:
        return state->signal_reason == EB_REASON_FLAT      ? "sensor_flat"
               : state->signal_reason == EB_REASON_CLIPPED ? "sensor_clipped"
                                                           : "sensor_not_finite";
    case EB_ALARM_NO_SHAFT:
        return state->shaft_reason == EB_REASON_NO_SPEED   ? "sensor_no_speed"
               : state->shaft_reason == EB_REASON_TOO_FAST ? "sensor_too_fast"
                                                           : "sensor_no_shaft";
    case EB_ALARM_FAULT:
        return state->fault;
    case EB_ALARM_VELOCITY:
        return "velocity_alarm";
    case EB_ALARM_CHANGE:
        return "change";
    case EB_ALARM_VELOCITY_WARNING:
        return "velocity_warning";
    default:
        return "";
    }
}

const char *eb_monitor_alarm(const eb_monitor *monitor) {
    for (int alarm = 0; alarm < EB_ALARMS; alarm++) {
        if (monitor->state.active >> alarm & 1) {
            return eb_monitor_alarm_name(monitor, (eb_alarm)alarm);
        }
    }
    return NULL;
}

void eb_monitor_learn(eb_monitor *monitor, float seconds) {
    monitor->state.is_frozen = 0;
    monitor->state.vouched_error = 0.0f;
    monitor->state.vouched_seconds = or_default(seconds, monitor->config.learn_seconds);
}

void eb_monitor_freeze(eb_monitor *monitor) {
    monitor->state.is_frozen = 1;
    monitor->state.vouched_seconds = 0.0f;
}

uint32_t eb_monitor_clear(eb_monitor *monitor) {
    eb_monitor_state *state = &monitor->state;
    const uint32_t cleared = state->active;
    state->active = 0;
    eb_wipe(state->evidence, sizeof state->evidence);
    eb_wipe(state->suspects, sizeof state->suspects);
    return cleared;
}

uint32_t eb_monitor_reset(eb_monitor *monitor) {
    eb_monitor_state *state = &monitor->state;
    state->speed_count = state->is_frozen = state->running_seconds = 0;
    state->vouched_seconds = state->running_fraction = 0.0f;
    eb_wipe(&state->trend, sizeof state->trend);
    return eb_monitor_clear(monitor);
}

static uint32_t checksum_of(const eb_monitor_state *state) {
    return eb_crc32(0, (const uint8_t *)state + sizeof state->checksum,
                    sizeof *state - sizeof state->checksum);
}

const eb_monitor_state *eb_monitor_seal(eb_monitor *monitor) {
    monitor->state.version = STATE_VERSION;
    monitor->state.checksum = checksum_of(&monitor->state);
    return &monitor->state;
}

EB_INLINE int is_fraction(float value) { return value >= 0.0f && value < 1.0f; }

eb_error eb_monitor_restore(eb_monitor *monitor, const eb_monitor_state *saved) {
    if (saved->checksum != checksum_of(saved)) {
        return EB_ERROR_CHECKSUM;
    }
    if (saved->version != STATE_VERSION) {
        return EB_ERROR_VERSION;
    }
    if (saved->speed_count > EB_MONITOR_SPEEDS || saved->trend.count > EB_TREND_POINTS ||
        saved->fault[EB_MONITOR_NAME_BYTES - 1] != 0 || saved->active >> EB_ALARMS != 0 ||
        !is_fraction(saved->clock_fraction) || !is_fraction(saved->running_fraction)) {
        return EB_ERROR_MALFORMED;
    }
    eb_copy(&monitor->state, saved, sizeof *saved);
    return EB_SUCCESS;
}
