/* What the gateway does at its start, between inputs, and at its stop. */
#include "gateway.h"

#include <time.h>

#define SAVE_SECONDS 60.0
#define PAUSE_SECONDS 0.5 /* a save comes no sooner, and an input this quiet gets one */

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void prepare_monitor(Gateway *gateway) {
    const Settings *settings = &gateway->settings;
    const eb_monitor_config config = {.hold_seconds = (float)settings->hold,
                                      .learn_seconds = (float)settings->learn,
                                      .rise_db = (float)settings->rise,
                                      .warning_mm_s = (float)settings->warning,
                                      .alarm_mm_s = (float)settings->alarm,
                                      .true_rate = (float)settings->rate,
                                      .snapshot_seconds =
                                          (float)(settings->snapshot / gateway->rate),
                                      .snapshot_period = (float)settings->snapshot_period,
                                      .healthy = settings->healthy};
    eb_monitor_init(&gateway->monitor, &config);
    if (settings->is_vouched) { /* a saved state overrides this */
        eb_monitor_learn(&gateway->monitor, 0);
    }
    if (!eb_monitor_knows_health(&gateway->monitor, &gateway->engine->model)) {
        if (settings->healthy != NULL) {
            refuse("%s has no class named by --healthy %s", settings->model, settings->healthy);
        }
        notice("no class is called normal, so none counts as a fault; name them with --healthy");
    }
}

/* A window that keeps starting over is as good as none. */
static void watch_silence(Gateway *gateway, double now) {
    const uint64_t unfinished = gateway->ring.written - gateway->ring.window_start;
    if (unfinished > gateway->longest_unfinished) {
        gateway->longest_unfinished = unfinished;
        gateway->heard_at = now;
    }
    if (now - gateway->heard_at > gateway->settings.silence + gateway->settings.snapshot_period) {
        const uint32_t raised = eb_monitor_silence(&gateway->monitor);
        if (raised != 0) {
            save_state(gateway);
            print_alarms(gateway, raised, 0);
        }
    }
}

static int is_save_due(const Gateway *gateway, double now) {
    const double unsaved = (double)(gateway->ring.written - gateway->saved_at_sample);
    const double waited = now - gateway->saved_at;
    const double seconds = takes_samples(gateway) ? unsaved / gateway->rate : 0;
    const int has_paused = now - gateway->heard_at > PAUSE_SECONDS && seconds >= 1;
    return unsaved != 0 && waited > PAUSE_SECONDS &&
           (waited > SAVE_SECONDS || seconds > SAVE_SECONDS || has_paused);
}

void do_chores(Gateway *gateway, double now) {
    look_for_new_model(gateway);
    look_for_recount(gateway);
    reopen_source(gateway);
    if (takes_samples(gateway)) {
        watch_silence(gateway, now);
    }
    if (is_save_due(gateway, now)) {
        save_state(gateway);
    }
    /* Summaries follow the signal's clock; this one shows that the program lives without it. */
    if (now - gateway->summarised_at > gateway->settings.summary &&
        now - gateway->heard_at > gateway->settings.summary) {
        print_summary(gateway, "summary");
    }
}

void start_gateway(Gateway *gateway) {
    load_first_model(gateway);
    if (takes_samples(gateway)) {
        prepare_decoder(gateway);
        prepare_monitor(gateway);
        prepare_ring(gateway);
    } else {
        prepare_rows(gateway);
    }
    open_state(gateway);
    open_control(gateway);
    open_source(gateway);
    gateway->counters.starts++;
    gateway->heard_at = seconds_now();
    gateway->summary_due = gateway->monitor.state.clock_seconds + gateway->settings.summary;
    save_state(gateway);
    print_summary(gateway, "start");
    look_for_recount(gateway);
}

void stop_gateway(Gateway *gateway) {
    if (takes_samples(gateway)) {
        report_gap(gateway);
        drop_unfinished(gateway);
    }
    save_state(gateway);
    print_summary(gateway, "stop");
    flush_lines();
}
