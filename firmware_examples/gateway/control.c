/* The control FIFO: a command per line. */
#include "gateway.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MOST_LOST 1e15
#define LONGEST_LEARNING 1e6

void open_control(Gateway *gateway) {
    const Settings *settings = &gateway->settings;
    char path[PATH_MAX];
    gateway->control = -1;
    if (settings->control == NULL && settings->state == NULL) {
        return;
    }
    (void)snprintf(path, sizeof path, settings->control != NULL ? "%s" : "%s/control",
                   settings->control != NULL ? settings->control : settings->state);
    /* Open for writing too, so that it does not end when a writer leaves. */
    if (mkfifo(path, 0660) == 0 || errno == EEXIST) {
        gateway->control = open(path, O_RDWR | O_NONBLOCK | O_NOCTTY);
    }
    struct stat facts;
    if (gateway->control >= 0 &&
        (fstat(gateway->control, &facts) != 0 || !S_ISFIFO(facts.st_mode))) {
        refuse("%s is not a FIFO; remove it, and the gateway will make one", path);
    }
    if (gateway->control < 0 && settings->control != NULL) {
        refuse("%s: %s", path, strerror(errno));
    }
    if (gateway->control < 0) {
        notice("%s: %s; no command can be given", path, strerror(errno));
    }
}

static void forget_history(Engine *engine) {
    size_t bytes = 0;
    void *history = eb_stream_history(&engine->stream, &bytes);
    if (history != NULL) {
        memset(history, 0, bytes);
    }
}

/* Returns whether it is one of the commands that change the state. */
static int steer(Gateway *gateway, const char *word, double number) {
    eb_monitor *monitor = &gateway->monitor;
    const int is_bare = isnan(number);
    uint32_t cleared = 0;
    if (strcmp(word, "learn") == 0 && (is_bare || (number > 0 && number <= LONGEST_LEARNING))) {
        eb_monitor_learn(monitor, is_bare ? 0 : (float)number);
    } else if (strcmp(word, "freeze") == 0 && is_bare) {
        eb_monitor_freeze(monitor);
    } else if (strcmp(word, "reset") == 0 && is_bare) {
        cleared = eb_monitor_reset(monitor);
        forget_history(gateway->engine);
    } else if (strcmp(word, "clear") == 0 && is_bare) {
        cleared = eb_monitor_clear(monitor);
    } else if (strcmp(word, "recount") == 0 && is_bare) {
        eb_counters_init(&gateway->engine->model, gateway->engine->drift, DRIFT_BYTES);
    } else {
        return 0;
    }
    save_state(gateway);
    if (cleared != 0) {
        print_alarms(gateway, 0, cleared);
    }
    print_summary(gateway, word);
    return 1;
}

void look_for_recount(Gateway *gateway) {
    char path[PATH_MAX];
    if (gateway->settings.state != NULL) {
        (void)snprintf(path, sizeof path, "%s/" RECOUNT_FILE, gateway->settings.state);
        if (unlink(path) == 0) {
            steer(gateway, "recount", NAN);
        }
    }
}

static int obey(Gateway *gateway, char *line) {
    char *rest = NULL;
    const char *word = strtok_r(line, " \t=", &rest), *value = strtok_r(NULL, " \t=", &rest);
    double number = NAN;
    if (word == NULL) {
        return 1;
    }
    if (value == NULL && parse_number(word, &number)) {
        word = "rpm";
    } else if (value == NULL) {
        number = NAN;
    } else if (!parse_number(value, &number) || strtok_r(NULL, " \t", &rest) != NULL) {
        return 0;
    }
    if (!takes_samples(gateway) && strcmp(word, "summary") != 0 && strcmp(word, "recount") != 0) {
        return 0;
    }
    if (strcmp(word, "rpm") == 0 && !isnan(number)) {
        take_speed(gateway, number, gateway->settings.speed_expiry);
    } else if (strcmp(word, "lost") == 0 && !(number < 0) && !(number > MOST_LOST)) {
        take_gap(gateway, isnan(number) ? 0 : (uint64_t)number);
        report_gap(gateway);
    } else if (strcmp(word, "summary") == 0 && isnan(number)) {
        print_summary(gateway, "summary");
    } else if (strcmp(word, "clip") == 0 && isnan(number)) {
        static Clip clip;
        save_clip(gateway, "requested", &clip);
        save_state(gateway);
        print_event(gateway, "clip", *clip.path ? "clip" : "clip_error",
                    *clip.path ? clip.path : clip.error);
    } else {
        return steer(gateway, word, number);
    }
    return 1;
}

static void take_command(Gateway *gateway, char *line) {
    char typed[64];
    (void)snprintf(typed, sizeof typed, "%s", line != NULL ? line : "");
    if (line == NULL || !obey(gateway, line)) {
        print_event(gateway, "command_refused", "command", typed);
    }
}

void read_control(Gateway *gateway) {
    uint8_t bytes[PIPE_BUF];
    const ssize_t size = gateway->control >= 0 ? read(gateway->control, bytes, sizeof bytes) : 0;
    if (size > 0) {
        split_lines(gateway, &gateway->command, bytes, (size_t)size, take_command);
    }
}
