/* The output: an object of JSON per line. Every line has the keys that `begin` writes. */
#include "gateway.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define STEADY_SECONDS 10.0f /* that the machine's new state must last to be a change */

static const char *const machine_names[] = {"unknown", "stopped", "settling", "running"};

/* The length of the UTF-8 character that starts here, or 0 if none does. */
static int character_bytes(const unsigned char *at) {
    const int length = *at < 0x80 ? 1 : *at < 0xc2 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    const int lowest = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
    const int highest = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;
    for (int i = 1; i < length; i++) {
        if (*at > 0xf4 || at[i] < (i == 1 ? lowest : 0x80) || at[i] > (i == 1 ? highest : 0xbf)) {
            return 0;
        }
    }
    return length;
}

static void put_string(const char *text) {
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)text; *at != 0;) {
        const int length = character_bytes(at);
        if (length == 0 || *at < ' ' || *at == '"' || *at == '\\') {
            printf("\\u%04x", length == 0 ? 0xfffdu : *at);
        } else {
            (void)fwrite(at, 1, (size_t)length, stdout);
        }
        at += length != 0 ? length : 1;
    }
    putchar('"');
}

static void put_text(const char *key, const char *text) {
    printf(",\"%s\":%s", key, text == NULL ? "null" : "");
    if (text != NULL) {
        put_string(text);
    }
}

static void put_value(double value, int decimals) {
    if (isfinite(value)) {
        printf("%.*f", decimals, value);
    } else {
        printf("null");
    }
}

static void put_number(const char *key, double value, int decimals) {
    printf(",\"%s\":", key);
    put_value(value, decimals);
}

static void put_count(const char *key, uint64_t count) { printf(",\"%s\":%" PRIu64, key, count); }

static void put_alarms(const Gateway *gateway, const char *key, uint32_t bits) {
    printf(",\"%s\":[", key);
    for (; bits != 0; bits &= bits - 1) {
        put_string(eb_monitor_alarm_name(&gateway->monitor, (eb_alarm)__builtin_ctz(bits)));
        printf("%s", (bits & (bits - 1)) != 0 ? "," : "");
    }
    putchar(']');
}

static void begin(const Gateway *gateway, const char *event, const eb_result *result) {
    struct timespec now;
    struct tm parts;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    (void)strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    printf("{\"time\":\"%s.%03ldZ\"", date, now.tv_nsec / 1000000);
    put_text("event", event);
    put_text("source", gateway->settings.input != NULL ? gateway->settings.input : "-");
    put_count("sample", gateway->ring.fed);
    put_text("asset", gateway->settings.asset);
    put_text("alarm", eb_monitor_alarm(&gateway->monitor));
    put_alarms(gateway, "alarms", gateway->monitor.state.active);
    const int has_label = result != NULL && result->status != EB_BAD_INPUT;
    put_text("label", has_label ? result->label : NULL);
    put_number("probability", has_label ? result->probability : NAN, 4);
    put_text("status", result != NULL ? eb_status_name(result->status) : NULL);
    put_text("reason",
             result != NULL && result->reason != 0 ? eb_reason_name(result->reason) : NULL);
}

static void put_readings(const Gateway *gateway) {
    static const char *const faults[] = {"outer_race", "inner_race", "ball", "cage"};
    const eb_verdict *verdict = &gateway->last_verdict;
    const eb_monitor *monitor = &gateway->monitor;
    put_text("machine", machine_names[verdict->machine]);
    put_number("rpm", verdict->rpm, 1);
    put_number("velocity_mm_s", verdict->velocity_mm_s, 3);
    printf(",\"fault_db\":");
    for (int i = 0; i < EB_MONITOR_FAULTS; i++) {
        printf("%c\"%s\":", i == 0 ? '{' : ',', faults[i]);
        put_value(verdict->fault_db[i], 1);
    }
    putchar('}');
    put_number("rise_db", verdict->rise_db, 1);
    float evidence = 0;
    for (int i = 0; i < EB_ALARMS; i++) {
        evidence = monitor->state.evidence[i] > evidence ? monitor->state.evidence[i] : evidence;
    }
    put_number("evidence", evidence, 2);
    put_number("days_to_warning", eb_monitor_days_until(monitor, (float)gateway->settings.warning),
               3);
    put_number("days_to_alarm", eb_monitor_days_until(monitor, (float)gateway->settings.alarm), 3);
}

static void put_own_readings(const eb_stream *stream) {
    static const char *const keys[] = {"anomaly", "life_low_s", "life_s", "life_high_s"};
    for (int i = 0; i < 4; i++) {
        const float value = eb_stream_reading(stream, (eb_reading)(EB_READING_ANOMALY + i));
        if (isfinite(value)) {
            put_number(keys[i], value, i == 0 ? 2 : 0);
        }
    }
}

static void put_changes(const Gateway *gateway, uint32_t raised, uint32_t cleared) {
    put_alarms(gateway, "raised", raised);
    put_alarms(gateway, "cleared", cleared);
}

/* Labels flicker, so a change is a start or a stop that lasts. */
static int has_machine_changed(Gateway *gateway, uint64_t instants) {
    const int machine = (int)gateway->last_verdict.machine;
    if (machine == gateway->printed_machine) {
        gateway->unprinted_seconds = 0;
    } else if (machine != EB_MACHINE_SETTLING) {
        gateway->unprinted_seconds += (float)((double)instants / gateway->rate);
    }
    if (gateway->unprinted_seconds < STEADY_SECONDS) {
        return 0;
    }
    gateway->printed_machine = machine, gateway->unprinted_seconds = 0;
    return 1;
}

void print_window(Gateway *gateway, uint64_t instants, const Clip *clip) {
    const eb_verdict *verdict = &gateway->last_verdict;
    const int has_news = (verdict->raised | verdict->cleared) != 0;
    if (!has_machine_changed(gateway, instants) && !has_news && gateway->settings.changes_only) {
        return;
    }
    begin(gateway,
          verdict->raised != 0 ? "alarm"
          : has_news           ? "cleared"
                               : "window",
          &gateway->last_result);
    put_count("length", instants);
    put_readings(gateway);
    put_own_readings(&gateway->engine->stream);
    if (has_news) {
        put_changes(gateway, verdict->raised, verdict->cleared);
    }
    if (clip != NULL) {
        put_text("clip", clip->error == NULL ? clip->path : NULL);
    }
    if (clip != NULL && clip->error != NULL) {
        put_text("clip_error", clip->error);
    }
    puts("}");
    if (has_news) {
        flush_lines();
    }
}

void print_row(Gateway *gateway, const char *problem) {
    begin(gateway, "row", &gateway->last_result);
    put_count("missing", gateway->last_result.missing);
    if (problem != NULL) {
        put_text("error", problem);
    }
    puts("}");
}

void print_alarms(Gateway *gateway, uint32_t raised, uint32_t cleared) {
    begin(gateway, raised != 0 ? "alarm" : "cleared", NULL);
    put_changes(gateway, raised, cleared);
    puts("}");
}

static void put_counters(const Gateway *gateway) {
    const eb_monitor_state *state = &gateway->monitor.state;
    const Counters *counters = &gateway->counters;
    printf(",\"counters\":{\"%s\":%" PRIu64, takes_samples(gateway) ? "windows" : "rows",
           state->windows[EB_OK] + state->windows[EB_UNFAMILIAR] + state->windows[EB_BAD_INPUT]);
    for (int status = EB_OK; status <= EB_BAD_INPUT; status++) {
        put_count(eb_status_name(status), state->windows[status]);
    }
#define PUT(name) put_count(#name, counters->name)
    if (takes_samples(gateway)) {
        put_count("stopped", state->stopped_windows);
        put_count("alarms", state->alarms_raised);
        put_count("running_s", state->running_seconds);
        PUT(samples), PUT(judged_samples), PUT(discarded_samples), PUT(lost_samples), PUT(gaps);
        PUT(clips), PUT(failed_clips);
    }
    PUT(starts), PUT(model_loads), PUT(model_refusals), PUT(failed_saves);
    putchar('}');
}

static void put_baseline(const eb_monitor_state *state) {
    printf(",\"baseline\":{\"frozen\":%s,\"speeds\":[", state->is_frozen ? "true" : "false");
    for (uint32_t i = 0; i < state->speed_count; i++) {
        const eb_speed_baseline *speed = state->speeds + i;
        const int is_done = state->is_frozen || speed->seconds >= speed->wanted_seconds;
        printf("%s{\"learning\":%s", i == 0 ? "" : ",", is_done ? "false" : "true");
        put_number("rpm", speed->rpm > 0 ? speed->rpm : NAN, 0);
        put_number("seconds", speed->seconds, 1);
        put_number("level_db", speed->levels[EB_MONITOR_LEVELS - 1].mean, 1);
        putchar('}');
    }
    printf("]}");
}

void print_summary(Gateway *gateway, const char *event) {
    gateway->summarised_at = seconds_now();
    begin(gateway, event, NULL);
    printf(",\"model\":\"%08x\"", gateway->engine->model.checksum);
    if (gateway->ring.start_count != 0) {
        put_readings(gateway);
    }
    put_counters(gateway);
    if (takes_samples(gateway)) {
        put_baseline(&gateway->monitor.state);
    }
    puts("}");
}

void print_event(Gateway *gateway, const char *event, const char *key, const char *text) {
    begin(gateway, event, NULL);
    if (key != NULL) {
        put_text(key, text);
    }
    puts("}");
}

void print_loss(Gateway *gateway, uint64_t instants) {
    begin(gateway, "lost", NULL);
    put_number("lost", instants != 0 ? (double)instants : NAN, 0);
    puts("}");
}

/* Any other failure, such as a log on a full disk, may pass. */
int flush_lines(void) {
    static int is_unread;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        is_unread |= errno == EPIPE;
        clearerr(stdout);
    }
    return !is_unread;
}
