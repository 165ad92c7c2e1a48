/* Gathers samples into windows and hands each to the front end. The windows form a queue with one
 * producer (push) and one consumer (process), which share only two counters. */
#include "baseline.h"
#include "fft.h"
#include "life.h"
#include "order_stream.h"
#include "stream_queue.h"
#include "vector/vector.h"

#define POWER_TAIL 16u /* floats: the band sums may read a quad past the spectrum */

static size_t feature_floats(const eb_model *model) {
    return eb_round_up(model->feature_count + EB_FEATURE_MARGIN, 4);
}

static size_t power_floats(const eb_model *model) {
    return EB_POWER_MARGIN + model->window / 2 + POWER_TAIL;
}

/* Constant where the runtime is built without that front end, so that its code links away. */
#if defined(EB_WITHOUT_ORDR)
#define HAS_ORDERS 0
#else
#define HAS_ORDERS 1
#endif
#if defined(EB_WITHOUT_BASE)
#define HAS_BASELINE 0
#else
#define HAS_BASELINE 1
#endif
#if defined(EB_WITHOUT_LIFE)
#define HAS_LIFE 0
#else
#define HAS_LIFE 1
#endif
#if defined(EB_WITH_BANDS)
#define HAS_BANDS 1
#else
#define HAS_BANDS 0
#endif

EB_INLINE int takes_orders(const eb_model *model) {
    return HAS_ORDERS && model->sample_rate != 0 && model->front_end_tag == EB_TAG_ORDR;
}

EB_INLINE size_t history_floats(const eb_model *model) {
    const int has_history = HAS_LIFE && model->front_end_tag == EB_TAG_LIFE;
    return has_history ? eb_round_up((uint32_t)eb_history_bytes(model), EB_ALIGNMENT) / 4 : 0;
}

size_t eb_stream_bytes(const eb_model *model, size_t windows) {
    if (model->window == 0) {
        return takes_orders(model) ? eb_order_stream_bytes(windows) : 0;
    }
    size_t floats = feature_floats(model) + power_floats(model) + history_floats(model) +
                    windows * model->axes * model->window;
    return EB_ALIGNMENT + eb_fft_bytes(model->window) + sizeof(float) * floats;
}

EB_INLINE void init_bands(eb_stream *stream, uint8_t *tables, size_t spare) {
    const eb_model *model = stream->model;
    stream->kind = stream->slot_instants = model->window;
    stream->slot_count = (uint32_t)(spare / (sizeof(float) * model->axes * model->window));
    eb_fft_init(&stream->fft, model->window, tables);
    stream->features = (float *)(void *)(tables + eb_fft_bytes(model->window));
    stream->power = stream->features + feature_floats(model) + EB_POWER_MARGIN;
    float *history = stream->features + feature_floats(model) + power_floats(model);
    stream->slots = history + history_floats(model);
    /* Spare vector lanes read the margins; stale subnormals there would be slow on some cores. */
    for (volatile float *at = stream->features; at != stream->slots; at++) {
        *at = 0.0f;
    }
    if (HAS_BASELINE && model->front_end_tag == EB_TAG_BASE) {
        stream->kind = EB_BASELINE_STREAM;
    } else if (history_floats(model) != 0) {
        stream->kind = EB_LIFE_STREAM;
        stream->state = history;
        eb_stream_set_age(stream, -1.0f);
    }
}

EB_COLD eb_error eb_stream_init(eb_stream *stream, const eb_model *model, void *memory,
                                size_t size) {
    stream->model = model;
    stream->checksum = model->checksum;
    stream->axes = model->axes;
    stream->kind = EB_UNPREPARED_STREAM;
    stream->slot_count = 0;
    stream->filled = stream->write_slot = stream->windows_pushed = 0;
    stream->read_slot = stream->windows_processed = 0;
    stream->rpm = 0.0f;
    stream->features = NULL;
    if (model->window == 0 && !takes_orders(model)) {
        return model->class_count == 0 ? EB_ERROR_NO_MODEL : EB_ERROR_NO_FRONT_END;
    }
    if (memory == NULL || size < eb_stream_bytes(model, 1)) {
        return EB_ERROR_MEMORY;
    }
    const size_t spare = size - eb_stream_bytes(model, 0);
    if (takes_orders(model)) {
        eb_order_stream_init(stream, eb_aligned(memory), spare);
    } else if (HAS_BANDS) {
        init_bands(stream, eb_aligned(memory), spare);
    }
    return EB_SUCCESS;
}

/* Either kind of samples; the other pointer is NULL. */
typedef struct {
    const float *floats;
    const int16_t *integers;
    float scale;
} eb_samples;

/* Moves instants `at` to `end` into one plane per axis, starting at `to`. */
EB_INLINE void split_axes(eb_samples from, int is_s16, size_t at, size_t end, float *to,
                          size_t plane, int axes) {
    if (!is_s16 && axes == 1) {
        const float *source = from.floats + at;
        for (; end - at >= 2 * EB_QUAD; at += 2 * EB_QUAD) {
            eb_vec v[4];
            eb_load_quad(&source, v, 0);
            eb_store_quad(&to, v);
            eb_load_quad(&source, v, 0);
            eb_store_quad(&to, v);
        }
    }
    for (; end - at >= EB_LANES; at += EB_LANES, to += EB_LANES) {
        eb_vec v[EB_MAX_AXES];
        if (is_s16) {
            eb_load_axes_s16(from.integers + at * (size_t)axes, axes, v);
        } else {
            eb_load_axes(from.floats + at * (size_t)axes, axes, v);
        }
        EB_UNROLL
        for (int axis = 0; axis < axes; axis++) {
            eb_store(to + (size_t)axis * plane,
                     is_s16 ? eb_mul(v[axis], eb_splat(from.scale)) : v[axis]);
        }
    }
    for (; at != end; at++, to++) {
        for (size_t axis = 0, i = at * (size_t)axes; axis < (size_t)axes; axis++, i++) {
            to[axis * plane] = is_s16 ? (float)from.integers[i] * from.scale : from.floats[i];
        }
    }
}

EB_INLINE size_t push_samples(eb_stream *stream, eb_samples from, int is_s16, size_t instants) {
    size_t at = 0;
    while (at < instants && stream->windows_pushed - EB_LOAD_ACQUIRE(stream->windows_processed) <
                                stream->slot_count) {
        const uint32_t window = stream->slot_instants;
        const size_t room = window - stream->filled;
        const size_t end = instants - at < room ? instants : at + room;
        float *to = eb_slot_at(stream, stream->write_slot) + stream->filled;
        if (stream->axes == 1) {
            split_axes(from, is_s16, at, end, to, window, 1);
        } else if (stream->axes == 2) {
            split_axes(from, is_s16, at, end, to, window, 2);
        } else {
            split_axes(from, is_s16, at, end, to, window, 3);
        }
        stream->filled += (uint32_t)(end - at);
        at = end;
        if (stream->filled == window) {
            stream->filled = 0;
            stream->write_slot = eb_next_slot(stream, stream->write_slot);
            EB_STORE_RELEASE(stream->windows_pushed, stream->windows_pushed + 1);
        }
    }
    return at;
}

size_t eb_stream_push(eb_stream *stream, const float *samples, size_t instants) {
    eb_samples from = {samples, NULL, 1.0f};
    return push_samples(stream, from, 0, instants);
}

size_t eb_stream_push_s16(eb_stream *stream, const int16_t *samples, size_t instants, float scale) {
    eb_samples from = {NULL, samples, scale};
    return push_samples(stream, from, 1, instants);
}

void eb_stream_set_speed(eb_stream *stream, float rpm) {
    stream->rpm = rpm;
    if (HAS_ORDERS && stream->kind == EB_ORDER_STREAM) {
        eb_order_note_speed(stream);
    }
}

void eb_stream_lost(eb_stream *stream) {
    stream->filled = 0;
    if (HAS_ORDERS && stream->kind == EB_ORDER_STREAM) {
        eb_order_note_gap(stream);
    }
}

const float *eb_stream_features(const eb_stream *stream) { return stream->features; }

/* Turns the oldest window into its `count` band features. */
EB_INLINE eb_reason take_window(eb_stream *stream, uint32_t count) {
    const eb_model *model = stream->model;
    float *samples = eb_slot_at(stream, stream->read_slot);
    const size_t per_axis = count / stream->axes;
    eb_reason fault = EB_REASON_NONE;
    for (size_t axis = 0; axis < stream->axes && fault == EB_REASON_NONE; axis++) {
        fault = eb_band_features((const eb_bands *)model->front_end, &stream->fft,
                                 samples + axis * model->window, stream->power,
                                 stream->features + axis * per_axis);
    }
    eb_release_slot(stream);
    return fault;
}

/* Bands, with a step before or after the scoring. */
EB_INLINE eb_error process_extended(eb_stream *stream, eb_workspace *workspace, eb_result *result) {
    const eb_model *model = stream->model;
    const int is_life = HAS_LIFE && stream->kind == EB_LIFE_STREAM;
    const uint32_t bands = model->feature_count -
                           (is_life ? (uint32_t)EB_LIFE_FEATURES : (uint32_t)EB_BASELINE_FEATURES);
    const eb_reason fault = take_window(stream, bands);
    if (is_life && fault == EB_REASON_NONE) {
        eb_recall_history((eb_history *)stream->state, stream->rpm, stream->features, bands);
    }
    const eb_error error = eb_answer(stream, fault, workspace, result);
    float *added = stream->features + bands;
    if (result->status == EB_BAD_INPUT) {
        return error;
    }
    if (is_life) {
        eb_life_quantiles(model, workspace, added + EB_LIFE_QUANTILES, result);
    } else if (HAS_BASELINE) {
        eb_judge_against_baseline(model, eb_scores(workspace), stream->rpm, added, result);
    }
    return error;
}

/* Everything but plain bands, which so pay nothing for the others. */
EB_OUTLINE eb_error process_other(eb_stream *stream, eb_workspace *workspace, eb_result *result) {
    const eb_model *model = stream->model;
    const int is_orders = stream->kind == EB_ORDER_STREAM && takes_orders(model);
    const int is_extended = (HAS_BASELINE || HAS_LIFE) && model->window != 0 &&
                            (stream->kind == EB_BASELINE_STREAM || stream->kind == EB_LIFE_STREAM);
    if (model->checksum != stream->checksum || !(is_orders || is_extended)) {
        return EB_ERROR_NO_MODEL;
    }
    if (workspace->size < model->workspace_bytes) {
        return EB_ERROR_MEMORY;
    }
    if (is_orders) {
        return eb_order_process(stream, workspace, result);
    }
    return eb_slot_is_ready(stream) ? process_extended(stream, workspace, result)
                                    : EB_ERROR_NOT_READY;
}

eb_error eb_stream_process(eb_stream *stream, eb_workspace *workspace, eb_result *result) {
    const eb_model *model = stream->model;
    if (!HAS_BANDS ||
        EB_UNLIKELY(model->checksum != stream->checksum || model->window != stream->kind)) {
        return HAS_ORDERS || HAS_BASELINE || HAS_LIFE ? process_other(stream, workspace, result)
                                                      : EB_ERROR_NO_MODEL;
    }
    if (workspace->size < model->workspace_bytes) {
        return EB_ERROR_MEMORY;
    }
    if (!eb_slot_is_ready(stream)) {
        return EB_ERROR_NOT_READY;
    }
    return eb_answer(stream, take_window(stream, model->feature_count), workspace, result);
}

eb_error eb_stream_flush(eb_stream *stream, eb_workspace *workspace, eb_result *result) {
    eb_error error = eb_stream_process(stream, workspace, result);
    if (HAS_ORDERS && error == EB_ERROR_NOT_READY && stream->kind == EB_ORDER_STREAM) {
        return eb_order_finish(stream, workspace, result);
    }
    if (error != EB_ERROR_NOT_READY || stream->filled == 0) {
        return error;
    }
    eb_stream_lost(stream);
    return eb_answer(stream, EB_REASON_TOO_SHORT, workspace, result);
}
