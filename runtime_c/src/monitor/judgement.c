/* Each alarm has a store of evidence from 0 to 1. Windows that speak for it fill it, and the others
 * drain it. It is raised when the store is full, and ends when it is empty again. */
#include "monitoring.h"

/* However long it stands for, one window or snapshot fills this much of a store, times its
 * strength; and never all of it, since it may hold a knock. */
#define MOST_SHARE 0.34f
#define STRONGEST_SHARE 0.75f

/* How many holds each kind of evidence must last. */
#define SIGNAL_HOLDS 2.0f
#define SHAFT_HOLDS 6.0f
#define VELOCITY_HOLDS 2.0f
#define CHANGE_HOLDS 4.0f
#define UNNAMED_CHANGE_HOLDS 12.0f /* a model that names faults gets the first word */
#define CLEARING_HOLDS 12.0f

#define STEADY_SPEED 0.03f
#define SETTLING_SECONDS 2.0f
#define STOPPED_DB 10.0f /* below the quietest running level */
#define AS_LOUD_DB 3.0f
#define VELOCITY_RELEASE 0.9f

#define COMB_OF_ANY_MACHINE 10.0f /* what health is taken to reach until it has been learnt */
#define LEAST_COMB_MARGIN 4.0f
#define CLEAR_COMB_MARGIN 6.0f
#define CLEAR_COMB 20.0f /* never learnt as health unless the user vouches for it */
#define WEAKEST_STRENGTH 0.25f

/* What 99.5% of held-out healthy windows stay below: the trainer's limit, less its headroom. */
#define RARE_ANOMALY 0.8f
#define STRONGEST_CHANGE 4.0f
#define BEYOND_TRAINING_DB 0.5f
#define QUIETER_THAN_TRAINING_DB 3.0f
#define DOUBT 0.5f /* evidence from which nothing is learnt */

typedef struct {
    eb_monitor *monitor;
    const eb_result *result;
    eb_verdict *verdict;
    eb_drive drive;
    eb_opinion opinion;
    const float *levels;
    float seconds; /* that the window stands for */
    float part;    /* of a snapshot; 1 in an unbroken signal */
    float rpm;     /* of its baseline */
} eb_case;

static void set_evidence(const eb_case *now, eb_alarm alarm, float evidence) {
    eb_monitor_state *state = &now->monitor->state;
    const uint32_t bit = 1u << alarm;
    state->evidence[alarm] = eb_clamp(evidence, 0.0f, 1.0f);
    if (evidence >= 1.0f && !(state->active & bit)) {
        state->active |= bit, now->verdict->raised |= bit;
        state->alarms_raised++;
    } else if (evidence <= 0.0f && (state->active & bit)) {
        state->active &= ~bit, now->verdict->cleared |= bit;
    }
}

EB_INLINE int is_active(const eb_case *now, eb_alarm alarm) {
    return (int)(now->monitor->state.active >> alarm & 1);
}

/* What this window adds to a store that takes `holds` to fill. */
static float share_of(const eb_case *now, float strength, float holds) {
    const eb_monitor_config *config = &now->monitor->config;
    const int is_far_apart = config->snapshot_seconds > 0.0f && !(config->snapshot_period > 0.0f);
    const float by_time =
        is_far_apart ? 1.0f : now->seconds / eb_product(config->hold_seconds, holds);
    const float most = eb_clamp(eb_product(strength, MOST_SHARE), 0.0f, STRONGEST_SHARE);
    return eb_clamp(eb_product(by_time, strength), 0.0f, eb_product(now->part, most));
}

/* A strength of 0 speaks against the alarm. Once raised it ends slowly, and any window for it
 * undoes all of that. */
static void weigh(const eb_case *now, eb_alarm alarm, float strength, float holds, float clearing) {
    const float before = now->monitor->state.evidence[alarm];
    if (is_active(now, alarm)) {
        const float ebb = share_of(now, 1.0f / clearing, 1.0f);
        set_evidence(now, alarm, strength > 0.0f ? 1.0f : before - ebb);
    } else if (strength > 0.0f) {
        set_evidence(now, alarm, before + share_of(now, strength, holds));
    } else {
        set_evidence(now, alarm, before - share_of(now, 1.0f, holds));
    }
}

static void advance(uint32_t *whole, float *fraction, float seconds) {
    const uint32_t passed = (uint32_t)(*fraction + seconds);
    *whole += passed;
    *fraction = *fraction + seconds - (float)passed;
}

static void take_time(eb_case *now, const eb_model *model) {
    const eb_monitor_config *config = &now->monitor->config;
    const float rate = config->true_rate > 0.0f ? config->true_rate : (float)model->sample_rate;
    const float signal = (float)now->monitor->ear.instants / rate;
    now->seconds = signal;
    now->part = 1.0f;
    if (config->snapshot_seconds > 0.0f) {
        now->part = eb_clamp(signal / config->snapshot_seconds, 0.0f, 1.0f);
        now->seconds = config->snapshot_period > 0.0f
                           ? eb_product(now->part, config->snapshot_period)
                           : signal;
    }
}

static int has_settled(const eb_case *now) {
    eb_monitor *monitor = now->monitor;
    const float rpm = now->drive.rpm, reach = eb_product(monitor->steady_rpm, STEADY_SPEED);
    if (rpm > monitor->steady_rpm + reach || rpm < monitor->steady_rpm - reach) {
        monitor->steady_rpm = rpm;
        monitor->unsettled_seconds = SETTLING_SECONDS;
        return 0;
    }
    const int has = monitor->unsettled_seconds <= 0.0f;
    monitor->unsettled_seconds -= has ? 0.0f : now->seconds;
    return has;
}

/* How far the whole level is below the quietest that the machine has run at; NaN if not known. */
static float quieter_db(const eb_case *now) {
    return now->levels == NULL
               ? EB_NOT_MEASURED
               : eb_quietest_level(&now->monitor->state) - now->levels[EB_WHOLE_LEVEL];
}

static eb_machine machine_state(const eb_case *now) {
    const eb_result *result = now->result;
    const eb_opinion *opinion = &now->opinion;
    const int is_told = now->drive.is_live && now->drive.rpm >= 0.0f;
    const int is_steady = !is_told || has_settled(now);
    if (now->drive.rpm == 0.0f || (is_told && result->reason == EB_REASON_NO_SPEED)) {
        return EB_MACHINE_STOPPED;
    }
    if (!is_steady) {
        return EB_MACHINE_SETTLING;
    }
    if (result->status == EB_BAD_INPUT) {
        return EB_MACHINE_UNKNOWN;
    }
    const int has_no_shaft = result->reason == EB_REASON_SPEED_UNCONFIRMED;
    if (is_told) {
        return has_no_shaft ? EB_MACHINE_UNKNOWN : EB_MACHINE_RUNNING;
    }
    const int is_faint =
        opinion->under > QUIETER_THAN_TRAINING_DB && opinion->under > opinion->over;
    if (opinion->meaning == EB_STOPPED_CLASS ||
        (result->status != EB_OK && (is_faint || quieter_db(now) > STOPPED_DB))) {
        return EB_MACHINE_STOPPED;
    }
    return has_no_shaft ? EB_MACHINE_UNKNOWN : EB_MACHINE_RUNNING;
}

static void watch_sensor(const eb_case *now) {
    eb_monitor_state *state = &now->monitor->state;
    const uint32_t reason = now->result->reason;
    const eb_machine machine = now->verdict->machine;
    set_evidence(now, EB_ALARM_SILENT, 0.0f);
    if (machine == EB_MACHINE_STOPPED) {
        return;
    }
    const int is_broken =
        reason == EB_REASON_FLAT || reason == EB_REASON_CLIPPED || reason == EB_REASON_NOT_FINITE;
    if (is_broken && !is_active(now, EB_ALARM_SIGNAL)) {
        state->signal_reason = reason;
    }
    weigh(now, EB_ALARM_SIGNAL, (float)is_broken, SIGNAL_HOLDS, SIGNAL_HOLDS);

    /* Only the drive tells that there is a shaft to miss. No speed at all is excused by quiet. */
    const int is_blind = reason == EB_REASON_TOO_FAST ||
                         (reason == EB_REASON_SPEED_UNCONFIRMED && now->drive.is_live) ||
                         (reason == EB_REASON_NO_SPEED && !(quieter_db(now) > AS_LOUD_DB));
    if (machine == EB_MACHINE_RUNNING && is_active(now, EB_ALARM_NO_SHAFT)) {
        weigh(now, EB_ALARM_NO_SHAFT, 0.0f, SHAFT_HOLDS, SIGNAL_HOLDS);
    } else if (machine == EB_MACHINE_RUNNING) { /* a faint shaft that shows now and then will do */
        set_evidence(now, EB_ALARM_NO_SHAFT, 0.0f);
    } else if (machine == EB_MACHINE_UNKNOWN && is_blind) {
        state->shaft_reason = is_active(now, EB_ALARM_NO_SHAFT) ? state->shaft_reason : reason;
        weigh(now, EB_ALARM_NO_SHAFT, 1.0f, SHAFT_HOLDS, SHAFT_HOLDS);
    }
}

static void watch_limit(const eb_case *now, eb_alarm alarm, float limit) {
    const float bar = is_active(now, alarm) ? eb_product(limit, VELOCITY_RELEASE) : limit;
    weigh(now, alarm, (float)(limit > 0.0f && now->verdict->velocity_mm_s > bar), VELOCITY_HOLDS,
          CLEARING_HOLDS);
}

/* From 0 to 1: how strongly the window speaks for the fault that its label names. */
static float fault_strength(const eb_case *now) {
    const eb_opinion *opinion = &now->opinion;
    if (opinion->meaning != EB_FAULT_CLASS) {
        return 0.0f;
    }
    if (opinion->comb < 0) {
        const int stands = now->result->status == EB_OK ||
                           (opinion->over > BEYOND_TRAINING_DB && opinion->over > opinion->under);
        return stands ? now->result->probability : 0.0f;
    }
    const eb_usual *usual = eb_usual_comb(&now->monitor->state, now->rpm, opinion->comb);
    const float ceiling =
        usual != NULL ? eb_ceiling(usual, LEAST_COMB_MARGIN) : COMB_OF_ANY_MACHINE;
    const float margin = opinion->combs[opinion->comb] - ceiling;
    return margin > 0.0f ? eb_clamp(margin / CLEAR_COMB_MARGIN, WEAKEST_STRENGTH, 1.0f) : 0.0f;
}

static size_t length_of(const char *text) {
    const volatile char *end = text; /* volatile keeps strlen out of the link */
    while (*end != 0) {
        end++;
    }
    return (size_t)(end - text);
}

/* Classes are told apart by name, which outlives a change of model. Returns whether this one has
 * the most evidence. */
static int leads_suspects(const eb_case *now, float gain) {
    eb_suspect *suspects = now->monitor->state.suspects, *own = suspects;
    const uint32_t name = eb_crc32(0, now->result->label, length_of(now->result->label));
    for (eb_suspect *one = suspects; one != suspects + EB_MONITOR_SUSPECTS; one++) {
        if (own->name_checksum != name &&
            (one->name_checksum == name || one->evidence < own->evidence)) {
            own = one;
        }
    }
    own->evidence = (own->name_checksum == name ? own->evidence : 0.0f) + gain;
    own->name_checksum = name;
    int leads = 1;
    for (int i = 0; i < EB_MONITOR_SUSPECTS; i++) {
        leads &= suspects[i].evidence <= own->evidence;
    }
    return leads;
}

static void name_fault(eb_monitor_state *state, const char *label) {
    size_t length = length_of(label);
    if (length >= sizeof state->fault) { /* cut between characters */
        for (length = sizeof state->fault - 1; length != 0 && (label[length] & 0xc0) == 0x80;) {
            length--;
        }
    }
    eb_wipe(state->fault, sizeof state->fault);
    eb_copy(state->fault, label, length);
}

/* All faults fill one store, so that a label that wavers between two still raises one alarm. */
static void watch_faults(const eb_case *now) {
    eb_monitor_state *state = &now->monitor->state;
    const float gain = share_of(now, fault_strength(now), 1.0f);
    if (is_active(now, EB_ALARM_FAULT) || !(gain > 0.0f)) {
        weigh(now, EB_ALARM_FAULT, gain, 1.0f, CLEARING_HOLDS);
    } else {
        const float evidence = state->evidence[EB_ALARM_FAULT] + gain;
        const int leads = leads_suspects(now, gain);
        if (leads && evidence >= 1.0f) {
            name_fault(state, now->result->label);
        }
        set_evidence(now, EB_ALARM_FAULT, leads ? evidence : eb_clamp(evidence, 0.0f, 0.99f));
    }
    if (state->evidence[EB_ALARM_FAULT] == 0.0f) {
        eb_wipe(state->suspects, sizeof state->suspects);
    }
}

/* In multiples of what health may reach, from 1 up; or 0. Only a rise counts: a machine that is
 * running in, or has less to do, grows quieter. */
static float rise_strength(const eb_case *now) {
    eb_monitor *monitor = now->monitor;
    const eb_speed_baseline *baseline = eb_baseline_at(&monitor->state, now->rpm);
    float strength = 0.0f;
    for (int i = 0; baseline != NULL && now->levels != NULL && i < EB_MONITOR_LEVELS; i++) {
        const eb_usual *usual = baseline->levels + i;
        const float rise = now->levels[i] - usual->mean;
        const float own = rise / (eb_ceiling(usual, monitor->config.rise_db) - usual->mean);
        now->verdict->rise_db = rise < now->verdict->rise_db ? now->verdict->rise_db : rise;
        strength = own > strength ? own : strength;
    }
    return strength > 1.0f && eb_baseline_is_complete(&monitor->state, baseline) ? strength : 0.0f;
}

/* The same by a model of healthy recordings alone. */
static float anomaly_strength(const eb_case *now) {
    const eb_opinion *opinion = &now->opinion;
    const int is_quieter = opinion->under > BEYOND_TRAINING_DB && opinion->under > opinion->over;
    const int counts = opinion->anomaly > RARE_ANOMALY && !is_quieter &&
                       now->result->reason != EB_REASON_NEW_SPEED;
    return counts ? opinion->anomaly / RARE_ANOMALY : 0.0f;
}

static void watch_change(const eb_case *now, float rise, float anomaly) {
    const eb_monitor_state *state = &now->monitor->state;
    const int is_explained =
        state->evidence[EB_ALARM_FAULT] >= DOUBT || is_active(now, EB_ALARM_FAULT);
    const int is_slow = now->opinion.has_faults || now->opinion.has_orders;
    const float strength = eb_clamp(rise > anomaly ? rise : anomaly, 0.0f, STRONGEST_CHANGE);
    weigh(now, EB_ALARM_CHANGE, is_explained && !is_active(now, EB_ALARM_CHANGE) ? 0.0f : strength,
          is_slow ? UNNAMED_CHANGE_HOLDS : CHANGE_HOLDS, CLEARING_HOLDS);
}

/* Without the user's word, only what gives no cause for doubt. */
static int looks_healthy(const eb_case *now) {
    const eb_monitor_state *state = &now->monitor->state;
    const eb_opinion *opinion = &now->opinion;
    int is_calm = state->active == 0 && state->evidence[EB_ALARM_FAULT] < DOUBT &&
                  state->evidence[EB_ALARM_CHANGE] < DOUBT;
    if (opinion->comb >= 0) {
        return is_calm && opinion->combs[opinion->comb] < CLEAR_COMB;
    }
    return is_calm && opinion->meaning != EB_FAULT_CLASS && anomaly_strength(now) == 0.0f &&
           (opinion->has_orders || now->result->status == EB_OK ||
            now->result->reason == EB_REASON_NEW_SPEED);
}

static void watch_machine(const eb_case *now) {
    eb_monitor *monitor = now->monitor;
    eb_monitor_state *state = &monitor->state;
    const int is_vouched = state->vouched_seconds > 0.0f;
    const float rise = rise_strength(now);
    if (is_vouched) {
        set_evidence(now, EB_ALARM_FAULT, 0.0f);
        set_evidence(now, EB_ALARM_CHANGE, 0.0f);
    } else {
        watch_faults(now);
        watch_change(now, rise, anomaly_strength(now));
    }
    if (now->levels != NULL && (is_vouched || looks_healthy(now))) {
        now->verdict->was_learnt = (uint32_t)eb_learn_window(monitor, now->rpm, now->seconds,
                                                             now->levels, now->opinion.combs);
    }
    if (is_vouched) {
        eb_add_seconds(&state->vouched_seconds, &state->vouched_error, -now->seconds);
    }
    advance(&state->running_seconds, &state->running_fraction, now->seconds);
    if (eb_is_measured(now->verdict->velocity_mm_s)) {
        eb_trend_add(&state->trend, state->clock_seconds, now->verdict->velocity_mm_s);
    }
}

/* A clock that runs fast makes the signal's seconds, and so its velocity, seem longer. */
static void take_readings(eb_case *now, const eb_stream *stream) {
    const float rate = now->monitor->config.true_rate;
    const float haste = rate > 0.0f ? rate / (float)stream->model->sample_rate : 1.0f;
    const float refined = eb_product(eb_stream_reading(stream, EB_READING_RPM), haste);
    const float stated = now->drive.rpm >= 0.0f ? now->drive.rpm : EB_NOT_MEASURED;
    now->verdict->rpm = now->opinion.has_orders && eb_is_measured(refined) ? refined : stated;
    now->verdict->velocity_mm_s = eb_stream_reading(stream, EB_READING_VELOCITY) / haste;
    now->rpm = now->drive.rpm > 0.0f ? now->drive.rpm : 0.0f;
}

void eb_monitor_judge(eb_monitor *monitor, const eb_stream *stream, const eb_result *result,
                      eb_drive drive, eb_verdict *verdict) {
    eb_monitor_state *state = &monitor->state;
    eb_case now;
    now.monitor = monitor, now.result = result, now.verdict = verdict;
    now.drive.rpm = drive.rpm >= 0.0f && eb_is_measured(drive.rpm) ? drive.rpm : -1.0f;
    now.drive.is_live = drive.is_live;
    verdict->raised = verdict->cleared = verdict->was_learnt = 0;
    verdict->rise_db = EB_NOT_MEASURED;
    take_time(&now, stream->model);
    now.levels = eb_ear_take(&monitor->ear);
    eb_read_opinion(monitor, stream, result, &now.opinion, verdict->fault_db);
    take_readings(&now, stream);
    verdict->machine = machine_state(&now);

    advance(&state->clock_seconds, &state->clock_fraction, now.seconds);
    state->windows[result->status <= EB_BAD_INPUT ? result->status : (uint8_t)EB_BAD_INPUT]++;
    state->stopped_windows += verdict->machine == EB_MACHINE_STOPPED;
    watch_sensor(&now);
    /* Too much vibration needs no shaft to be believed. */
    if ((verdict->machine == EB_MACHINE_RUNNING || verdict->machine == EB_MACHINE_UNKNOWN) &&
        result->status != EB_BAD_INPUT) {
        watch_limit(&now, EB_ALARM_VELOCITY, monitor->config.alarm_mm_s);
        watch_limit(&now, EB_ALARM_VELOCITY_WARNING, monitor->config.warning_mm_s);
    }
    if (verdict->machine == EB_MACHINE_RUNNING) {
        watch_machine(&now);
    }
}
