#include "gateway.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define TICK_SECONDS 0.2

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
    start_gateway(&gateway);
    const int status = run(&gateway);
    stop_gateway(&gateway);
    return status;
}
