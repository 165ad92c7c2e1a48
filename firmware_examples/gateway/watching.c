/* Instants pass through a ring on their way to the stream. From it a clip is cut, and a new model
 * hears the window that the old one left unfinished. */
#include "gateway.h"

#include <math.h>
#include <string.h>

#define LEAST_RING_FLOATS (1u << 18)
#define MOST_RING_FLOATS (1u << 24)
#define FASTEST_RPM 1e6

void prepare_ring(Gateway *gateway) {
    Ring *ring = &gateway->ring;
    const size_t axes = gateway->decoder.axis_count;
    const double wanted = gateway->settings.clip_seconds * gateway->rate;
    ring->capacity = axes == 1 ? LEAST_RING_FLOATS : LEAST_RING_FLOATS / 2;
    while ((double)ring->capacity < wanted) {
        ring->capacity *= 2;
    }
    const size_t bytes = ring->capacity * axes * sizeof(float);
    if (ring->capacity * axes <= MOST_RING_FLOATS) {
        ring->samples = malloc(bytes);
        ring->drives = malloc(ring->capacity / CELL * sizeof(eb_drive));
    }
    if (ring->samples == NULL || ring->drives == NULL) {
        refuse("--clip %g takes %zu MB of memory, which is too much",
               gateway->settings.clip_seconds, bytes >> 20);
    }
    memset(ring->samples, 0xff, bytes); /* takes the memory now, not in a month */
    memset(ring->drives, 0xff, ring->capacity / CELL * sizeof(eb_drive));
    gateway->stated_rpm = -1;
}

void take_speed(Gateway *gateway, double rpm, double seconds) {
    if (fabs(rpm) <= FASTEST_RPM) { /* a drive in reverse gives a negative one */
        gateway->live_rpm = (float)fabs(rpm);
        gateway->live_until = gateway->ring.written + 1 + (uint64_t)(seconds * gateway->rate);
    }
}

static eb_drive drive_now(Gateway *gateway) {
    const Settings *settings = &gateway->settings;
    if (gateway->ring.written < gateway->live_until) {
        return (eb_drive){gateway->live_rpm, 1};
    }
    if (gateway->live_until != 0) {
        gateway->live_until = 0;
        print_event(gateway, "speed_expired", NULL, NULL);
    }
    return (eb_drive){isnan(settings->rpm) ? -1 : (float)settings->rpm,
                      (uint32_t)settings->is_always_on};
}

static void answer(Gateway *gateway, eb_drive drive) {
    Ring *ring = &gateway->ring;
    eb_monitor *monitor = &gateway->monitor;
    eb_verdict *verdict = &gateway->last_verdict;
    const uint64_t instants = ring->fed - ring->window_start;
    eb_monitor_judge(monitor, &gateway->engine->stream, &gateway->last_result, drive, verdict);
    if (verdict->machine != EB_MACHINE_STOPPED && verdict->machine != EB_MACHINE_SETTLING) {
        Engine *engine = gateway->engine;
        eb_count(engine->drift, &engine->model, eb_stream_features(&engine->stream),
                 &gateway->last_result);
    }
    gateway->counters.judged_samples += instants;
    ring->starts[ring->start_count++ % WINDOW_STARTS] = ring->window_start;
    ring->window_start = ring->fed;
    gateway->longest_unfinished = 0;
    gateway->heard_at = seconds_now();

    static Clip clip;
    if (verdict->raised != 0) {
        const eb_alarm first = (eb_alarm)__builtin_ctz(verdict->raised);
        save_clip(gateway, eb_monitor_alarm_name(monitor, first), &clip);
    }
    if ((verdict->raised | verdict->cleared) != 0) {
        save_state(gateway); /* first, so that an alarm that was printed is never forgotten */
    }
    print_window(gateway, instants, verdict->raised != 0 ? &clip : NULL);
    if (monitor->state.clock_seconds >= gateway->summary_due) {
        gateway->summary_due = monitor->state.clock_seconds + gateway->settings.summary;
        print_summary(gateway, "summary");
    }
}

static void feed(Gateway *gateway) {
    Ring *ring = &gateway->ring;
    Engine *engine = gateway->engine;
    const uint32_t axes = engine->model.axes;
    while (ring->fed != ring->written) {
        const uint64_t at = ring->fed & (ring->capacity - 1), room = CELL - at % CELL;
        const eb_drive drive = ring->drives[at / CELL];
        if (drive.rpm != gateway->stated_rpm) {
            /* An order model counts turns in samples, at the rate that it believes in. */
            const double haste =
                engine->model.window == 0 ? gateway->rate / engine->model.sample_rate : 1;
            eb_stream_set_speed(&engine->stream, drive.rpm > 0 ? (float)(drive.rpm / haste) : 0);
            gateway->stated_rpm = drive.rpm;
        }
        const float *samples = ring->samples + at * axes;
        const uint64_t waiting = ring->written - ring->fed;
        const size_t taken =
            eb_stream_push(&engine->stream, samples, waiting < room ? waiting : room);
        eb_monitor_listen(&gateway->monitor, samples, taken, axes);
        ring->fed += taken;
        if ((ring->fed - ring->window_start) % CELL != 0) {
            continue; /* no window ends here */
        }
        const double age =
            gateway->settings.age_hours * 3600 + gateway->monitor.state.running_seconds;
        eb_stream_set_age(&engine->stream, (float)age);
        if (eb_stream_process(&engine->stream, &engine->workspace, &gateway->last_result) ==
            EB_SUCCESS) {
            answer(gateway, drive);
        }
    }
}

void drop_unfinished(Gateway *gateway) {
    Ring *ring = &gateway->ring;
    gateway->counters.discarded_samples += ring->written - ring->window_start;
    ring->window_start = ring->written;
    eb_stream_lost(&gateway->engine->stream);
    eb_monitor_lost(&gateway->monitor);
}

void take_instants(Gateway *gateway, const float *samples, size_t instants) {
    Ring *ring = &gateway->ring;
    const size_t axes = gateway->decoder.axis_count;
    const uint64_t snapshot = gateway->settings.snapshot;
    report_gap(gateway);
    while (instants != 0) {
        const uint64_t at = ring->written & (ring->capacity - 1);
        uint64_t count = CELL - at % CELL;
        if (count == CELL) {
            ring->drives[at / CELL] = drive_now(gateway);
        }
        count = instants < count ? instants : count;
        const uint64_t left = snapshot != 0
                                  ? snapshot - (ring->written - ring->unbroken_from) % snapshot
                                  : UINT64_MAX;
        count = left < count ? left : count;
        memcpy(ring->samples + at * axes, samples, count * axes * sizeof *samples);
        ring->written += count, gateway->counters.samples += count;
        samples += count * axes, instants -= count;
        feed(gateway);
        if (count == left) {
            drop_unfinished(gateway);
        }
    }
}

void take_gap(Gateway *gateway, uint64_t instants) {
    drop_unfinished(gateway);
    gateway->ring.unbroken_from = gateway->ring.written;
    gateway->counters.lost_samples += instants;
    gateway->counters.gaps += !gateway->has_gap;
    gateway->missing += instants;
    gateway->has_gap = 1;
}

void report_gap(Gateway *gateway) {
    if (gateway->has_gap) {
        print_loss(gateway, gateway->missing);
        gateway->has_gap = 0, gateway->missing = 0;
    }
}

void replay_unfinished(Gateway *gateway) {
    Ring *ring = &gateway->ring;
    const uint64_t unfinished = ring->written - ring->window_start, held = ring->capacity - CELL;
    if (unfinished > held) {
        gateway->counters.discarded_samples += unfinished - held;
        ring->window_start = ring->written - held;
    }
    ring->fed = ring->window_start;
    gateway->stated_rpm = -1;
    eb_monitor_lost(&gateway->monitor);
    feed(gateway);
}
