/* Loading the model file, and again whenever it changes. */
#define _GNU_SOURCE /* NOLINT: the C library's own name, for memmem */
#include "gateway.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* An order model follows the shaft, so another rate only moves its filters. */
#define ORDER_RATE_TOLERANCE 0.10
#define BAND_RATE_TOLERANCE 0.01

static char problem[256];

#define PROBLEM(...) ((void)snprintf(problem, sizeof problem, __VA_ARGS__), problem)

/* Mapped, not from the heap, so that months of swaps leave no fragments. */
static void *map(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory != MAP_FAILED ? memory : NULL;
}

static size_t engine_bytes(size_t blob_bytes) {
    return (sizeof(Engine) + EB_ALIGNMENT - 1) / EB_ALIGNMENT * EB_ALIGNMENT + blob_bytes;
}

void release_engine(Engine *engine) {
    if (engine != NULL) {
        if (engine->memory != NULL) {
            munmap(engine->memory, engine->workspace.size + eb_stream_bytes(&engine->model, 1));
        }
        munmap(engine, engine->bytes);
    }
}

static const char *read_model(int descriptor, Engine **opened) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        return eb_error_text(EB_ERROR_NOT_A_MODEL);
    }
    if (facts.st_size > EB_MAX_BLOB_BYTES) {
        return "it is larger than a model can be, which is 16 MiB";
    }
    Engine *engine = *opened = map(engine_bytes((size_t)facts.st_size));
    if (engine == NULL) {
        return eb_error_text(EB_ERROR_MEMORY);
    }
    engine->bytes = engine_bytes((size_t)facts.st_size);
    uint8_t *blob = (uint8_t *)engine + engine_bytes(0);
    const ssize_t size = read(descriptor, blob, (size_t)facts.st_size);
    const eb_error error = eb_model_open(&engine->model, blob, size > 0 ? (size_t)size : 0);
    if (error != EB_SUCCESS) {
        return eb_error_text(error);
    }
    engine->drift = eb_counters_init(&engine->model, engine->drift_memory, DRIFT_BYTES);
    const size_t scratch = engine->model.workspace_bytes,
                 stream = eb_stream_bytes(&engine->model, 1);
    engine->memory = map(scratch + stream);
    if (engine->memory == NULL) {
        return eb_error_text(EB_ERROR_MEMORY);
    }
    eb_workspace_init(&engine->workspace, engine->memory, scratch);
    eb_stream_init(&engine->stream, &engine->model, (uint8_t *)engine->memory + scratch, stream);
    return NULL;
}

static const char *misfit(Gateway *gateway, Engine *engine) {
    const eb_model *model = &engine->model;
    const Settings *settings = &gateway->settings;
    const eb_model *old = gateway->engine != NULL ? &gateway->engine->model : model;
    if ((model->sample_rate != 0) != (old->sample_rate != 0)) {
        return "the model takes another kind of input than the one before; restart the gateway";
    }
    if (model->sample_rate == 0) {
        const char *option = settings->option_for_samples;
        return option != NULL
                   ? PROBLEM("that --%s is for samples, and this model takes lines", option)
                   : fit_rows(gateway, engine);
    }
    if (settings->format.kind == FORMAT_CSV) {
        return "this model takes samples; for lines of numbers, give --format text";
    }
    const double rate = settings->rate != 0 ? settings->rate : old->sample_rate;
    const double tolerance = model->window == 0 ? ORDER_RATE_TOLERANCE : BAND_RATE_TOLERANCE;
    const int needs_unit =
        settings->unit_mm_s2 != 0 || settings->warning != 0 || settings->alarm != 0;
    if (fabs(rate / model->sample_rate - 1) > (settings->rate != 0 ? tolerance : 0)) {
        return PROBLEM(
            "the model is for %u Hz, and the samples come at %g; make one with --rate %.0f",
            model->sample_rate, rate, rate);
    }
    if (model->axes != old->axes) {
        return PROBLEM("the model takes %u axes, and the samples have %u", model->axes, old->axes);
    }
    if (needs_unit && eb_monitor_unit(model) == 0) {
        return "--unit, --warning and --alarm need a model of fault orders that was made with "
               "--unit";
    }
    if (needs_unit && eb_monitor_unit(model) != eb_monitor_unit(old)) {
        return "the model has another unit than the one before; restart the gateway for it";
    }
    if (model->window == 0 && isnan(settings->rpm) && settings->speed_column == 0 &&
        settings->control == NULL && settings->state == NULL) {
        return "this model needs the shaft's speed: give --rpm, --speed-column or --control";
    }
    if (settings->snapshot != 0 &&
        settings->snapshot < (model->window != 0 ? model->window : EB_BLOCK)) {
        return "a --snapshot is shorter than the model's window";
    }
    return NULL;
}

/* Returns why not, or NULL with an engine. */
static const char *load(Gateway *gateway, Engine **engine) {
    const int descriptor = open(gateway->settings.model, O_RDONLY | O_NONBLOCK);
    if (descriptor < 0) {
        return strerror(errno);
    }
    const char *refusal = read_model(descriptor, engine);
    close(descriptor);
    if (refusal == NULL && *engine != NULL) {
        refusal = misfit(gateway, *engine);
    }
    if (refusal != NULL) {
        release_engine(*engine);
        *engine = NULL;
    }
    return refusal;
}

static int has_changed(Gateway *gateway) {
    struct stat now;
    const struct stat *seen = &gateway->model_seen;
    if (stat(gateway->settings.model, &now) != 0) {
        return 0; /* between a removal and its replacement */
    }
    const int is_same =
        now.st_ino == seen->st_ino && now.st_dev == seen->st_dev && now.st_size == seen->st_size &&
        now.st_ctim.tv_sec == seen->st_ctim.tv_sec && now.st_ctim.tv_nsec == seen->st_ctim.tv_nsec;
    gateway->model_seen = now;
    return !is_same;
}

static const uint8_t *blob_of(const Engine *engine) {
    return (const uint8_t *)engine + engine_bytes(0);
}

/* The trainer notes the bursts that it learnt from, as "snapshots":[SAMPLES,SECONDS]. */
static void settle_snapshots(Settings *settings, const Engine *engine) {
    static const char key[] = "\"snapshots\":[";
    const char *blob = (const char *)blob_of(engine), *end = blob + engine->model.blob_bytes;
    const char *found = memmem(blob, engine->model.blob_bytes, key, sizeof key - 1);
    if (settings->snapshot == UINT_MAX) {
        char note[64] = "", *rest = NULL;
        if (found != NULL) {
            found += sizeof key - 1;
            (void)snprintf(note, sizeof note, "%.*s", (int)(end - found), found);
        }
        const double samples = strtod(note, &rest),
                     period = *rest == ',' ? strtod(rest + 1, NULL) : -1;
        const int is_sound = samples >= engine->model.window && samples >= 1 && samples < 1e9 &&
                             period >= 0 && period <= 1e6;
        settings->snapshot = is_sound ? (unsigned)samples : 0;
        if (is_sound) {
            settings->snapshot_period =
                settings->snapshot_period != 0 ? settings->snapshot_period : period;
            notice("the model learnt from bursts of %u samples, so the input is taken for such; "
                   "for an unbroken signal, give --snapshot 0",
                   settings->snapshot);
        }
    }
    if (settings->snapshot == 0 && settings->snapshot_period != 0) {
        refuse("--snapshot-period needs --snapshot");
    }
}

void load_first_model(Gateway *gateway) {
    Engine *engine = NULL;
    has_changed(gateway);
    const char *refusal = load(gateway, &engine);
    if (engine == NULL) {
        /* A file that was refused before a reboot must not end the watch after it. */
        const char *given = gateway->settings.model;
        static char spare[PATH_MAX];
        if (gateway->settings.state != NULL && access(given, F_OK) == 0) {
            char cause[sizeof problem];
            (void)snprintf(cause, sizeof cause, "%s", refusal);
            (void)snprintf(spare, sizeof spare, "%s/" SPARE_MODEL, gateway->settings.state);
            gateway->settings.model = spare;
            load(gateway, &engine);
            gateway->settings.model = given;
            refusal = PROBLEM("%s", cause);
        }
        if (engine == NULL) {
            refuse("%s: %s", given, refusal);
        }
        notice("%s: %s; running the last good model, %s", given, refusal, spare);
        gateway->counters.model_refusals++;
    }
    gateway->engine = engine;
    if (takes_samples(gateway)) {
        settle_snapshots(&gateway->settings, engine);
    }
    gateway->rate =
        gateway->settings.rate != 0 ? gateway->settings.rate : engine->model.sample_rate;
}

void keep_spare_model(const Gateway *gateway) {
    const Engine *engine = gateway->engine;
    const Piece blob = {blob_of(engine), engine->model.blob_bytes};
    if (gateway->settings.state != NULL) {
        write_whole(gateway->settings.state, SPARE_MODEL, &blob, 1);
    }
}

static void pass_on_history(Engine *from, Engine *to) {
    size_t old_bytes = 0, new_bytes = 0;
    const void *history = eb_stream_history(&from->stream, &old_bytes);
    void *place = eb_stream_history(&to->stream, &new_bytes);
    if (old_bytes != 0 && old_bytes == new_bytes && from->model.window == to->model.window) {
        memcpy(place, history, old_bytes);
    }
}

void look_for_new_model(Gateway *gateway) {
    Engine *engine = NULL;
    if (!has_changed(gateway)) {
        return;
    }
    const char *refusal = load(gateway, &engine);
    if (engine == NULL) {
        gateway->counters.model_refusals++;
        print_event(gateway, "model_refused", "error", refusal);
        return;
    }
    pass_on_history(gateway->engine, engine);
    eb_counters_restore(engine->drift, gateway->engine->drift, gateway->engine->drift->bytes);
    release_engine(gateway->engine);
    gateway->engine = engine;
    gateway->last_result.label = "";
    gateway->counters.model_loads++;
    char checksum[16];
    (void)snprintf(checksum, sizeof checksum, "%08x", engine->model.checksum);
    print_event(gateway, "model", "model", checksum);
    keep_spare_model(gateway);
    save_state(gateway);
    if (takes_samples(gateway)) {
        replay_unfinished(gateway);
    }
}
