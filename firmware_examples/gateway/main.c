#include "gateway.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define TICK_SECONDS 0.2
#define SAVE_SECONDS 60.0
#define PAUSE_SECONDS 0.5 /* a save comes no sooner, and an input this quiet gets one */

static volatile sig_atomic_t is_stopping;

/* A reader that has stalled gets a second, and then no more lines: it must not prevent a stop. */
static void on_signal(int number) {
    if (number == SIGALRM) {
        struct pollfd output = {STDOUT_FILENO, POLLOUT, 0};
        if (poll(&output, 1, 0) == 0) {
            dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        }
        alarm(1);
    } else if (!is_stopping) {
        is_stopping = 1;
        alarm(1);
    }
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void catch_signals(void) {
    const struct sigaction stop = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGHUP, &stop, NULL);
    sigaction(SIGALRM, &stop, NULL);
    sigaction(SIGPIPE, &ignore, NULL);
    sigaction(SIGXFSZ, &ignore, NULL);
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

static void do_chores(Gateway *gateway, double now) {
    look_for_new_model(gateway);
    reopen_source(gateway);
    watch_silence(gateway, now);
    const double unsaved = (double)(gateway->ring.written - gateway->saved_at_sample);
    const double waited = now - gateway->saved_at;
    const int has_paused = now - gateway->heard_at > PAUSE_SECONDS && unsaved >= gateway->rate;
    if (unsaved != 0 && waited > PAUSE_SECONDS &&
        (waited > SAVE_SECONDS || unsaved > SAVE_SECONDS * gateway->rate || has_paused)) {
        save_state(gateway);
    }
    /* Summaries follow the signal's clock; this one shows that the program lives without it. */
    if (now - gateway->summarised_at > gateway->settings.summary &&
        now - gateway->heard_at > gateway->settings.summary) {
        print_summary(gateway, "summary");
    }
}

static int run(Gateway *gateway) {
    for (double chores_at = seconds_now(); !is_stopping;) {
        if (!flush_lines()) {
            notice("nothing reads the output any more");
            return EXIT_FAILURE;
        }
        struct pollfd waits[] = {{gateway->control, POLLIN, 0},
                                 {gateway->source.descriptor, POLLIN, 0}};
        if (is_stopping || poll(waits, 2, (int)(TICK_SECONDS * 1000)) < 0) {
            continue;
        }
        /* First, so that samples sent after a command come after it. */
        if (waits[0].revents != 0 || waits[1].revents != 0) {
            read_control(gateway);
        }
        const int outcome = waits[1].revents != 0 ? read_source(gateway) : 1;
        if (outcome <= 0) {
            return outcome < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
        }
        const double now = seconds_now();
        if (now >= chores_at) {
            chores_at = now + TICK_SECONDS / 2;
            do_chores(gateway, now);
        }
    }
    return EXIT_SUCCESS;
}

int main(int count, char **arguments) {
    static Gateway gateway;
    static char output[1 << 16]; /* so that lines are written whole */
    (void)setvbuf(stdout, output, _IOFBF, sizeof output);
    catch_signals();
    read_settings(&gateway.settings, count, arguments);
    load_first_model(&gateway);
    prepare_decoder(&gateway);
    prepare_monitor(&gateway);
    prepare_ring(&gateway);
    open_state(&gateway);
    open_control(&gateway);
    open_source(&gateway);
    gateway.counters.starts++;
    gateway.heard_at = seconds_now();
    gateway.summary_due = gateway.monitor.state.clock_seconds + gateway.settings.summary;
    save_state(&gateway);
    print_summary(&gateway, "start");

    const int status = run(&gateway);
    report_gap(&gateway);
    drop_unfinished(&gateway);
    save_state(&gateway);
    print_summary(&gateway, "stop");
    flush_lines();
    return status;
}
