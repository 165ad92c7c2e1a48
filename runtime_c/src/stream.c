/* Gathers samples into windows and hands each to the front end. The windows form a queue with one
 * producer (push) and one consumer (process), which share only two counters. */
#include "bands.h"
#include "fft.h"
#include "score.h"
#include "vector/vector.h"

#define POWER_TAIL 16u /* floats: the band sums may read a quad past the spectrum */

static size_t feature_floats(const eb_model *model) {
    return eb_round_up(model->feature_count + EB_FEATURE_MARGIN, 4);
}

static size_t power_floats(const eb_model *model) {
    return EB_POWER_MARGIN + model->window / 2 + POWER_TAIL;
}

size_t eb_stream_bytes(const eb_model *model, size_t windows) {
    if (model->window == 0) {
        return 0;
    }
    size_t floats =
        feature_floats(model) + power_floats(model) + windows * model->axes * model->window;
    return EB_ALIGNMENT + eb_fft_bytes(model->window) + sizeof(float) * floats;
}

EB_COLD eb_error eb_stream_init(eb_stream *stream, const eb_model *model, void *memory,
                                size_t size) {
    stream->model = model;
    stream->checksum = model->checksum;
    stream->axes = model->axes;
    stream->slot_count = 0;
    stream->filled = stream->write_slot = stream->windows_pushed = 0;
    stream->read_slot = stream->windows_processed = 0;
    stream->rpm = 0.0f;
    stream->features = NULL;
    if (model->window == 0) {
        return model->class_count == 0 ? EB_ERROR_NO_MODEL : EB_ERROR_NO_FRONT_END;
    }
    if (memory == NULL || size < eb_stream_bytes(model, 1)) {
        return EB_ERROR_MEMORY;
    }
    size_t slot_bytes = sizeof(float) * model->axes * model->window;
    stream->slot_count = (uint32_t)((size - eb_stream_bytes(model, 0)) / slot_bytes);

    uint8_t *tables = eb_aligned(memory);
    eb_fft_init(&stream->fft, model->window, tables);
    stream->features = (float *)(void *)(tables + eb_fft_bytes(model->window));
    stream->power = stream->features + feature_floats(model) + EB_POWER_MARGIN;
    stream->slots = stream->features + feature_floats(model) + power_floats(model);
    /* Spare vector lanes read the margins; stale subnormals there would be slow on some cores. */
    for (volatile float *at = stream->features; at != stream->slots; at++) {
        *at = 0.0f;
    }
    return EB_SUCCESS;
}

EB_INLINE float *slot_at(const eb_stream *stream, uint32_t slot) {
    return stream->slots + (size_t)slot * stream->axes * stream->fft.size;
}

EB_INLINE uint32_t next_slot(const eb_stream *stream, uint32_t slot) {
    return slot + 1 == stream->slot_count ? 0 : slot + 1;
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
        const uint32_t window = stream->fft.size;
        const size_t room = window - stream->filled;
        const size_t end = instants - at < room ? instants : at + room;
        float *to = slot_at(stream, stream->write_slot) + stream->filled;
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
            stream->write_slot = next_slot(stream, stream->write_slot);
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

void eb_stream_set_speed(eb_stream *stream, float rpm) { stream->rpm = rpm; }

void eb_stream_lost(eb_stream *stream) { stream->filled = 0; }

const float *eb_stream_features(const eb_stream *stream) { return stream->features; }

/* Scores the features. A faulty window has none, which leaves the priors in the workspace. */
static eb_error answer(eb_stream *stream, eb_reason fault, eb_workspace *workspace,
                       eb_result *result) {
    const eb_model *model = stream->model;
    for (uint32_t i = 0; fault != EB_REASON_NONE && i < model->feature_count; i++) {
        stream->features[i] = eb_float_of(EB_NAN_BITS);
    }
    eb_error error = eb_classify(model, workspace, stream->features, model->feature_count, result);
    if (fault != EB_REASON_NONE) {
        result->reason = (uint8_t)fault;
    }
    return error;
}

eb_error eb_stream_process(eb_stream *stream, eb_workspace *workspace, eb_result *result) {
    const eb_model *model = stream->model;
    if (stream->slot_count == 0 || model->checksum != stream->checksum ||
        model->window != stream->fft.size) {
        return EB_ERROR_NO_MODEL;
    }
    if (workspace->size < model->workspace_bytes) {
        return EB_ERROR_MEMORY;
    }
    if (EB_LOAD_ACQUIRE(stream->windows_pushed) == stream->windows_processed) {
        return EB_ERROR_NOT_READY;
    }
    float *samples = slot_at(stream, stream->read_slot);
    const size_t per_axis = model->feature_count / stream->axes;
    eb_reason fault = EB_REASON_NONE;
    for (size_t axis = 0; axis < stream->axes && fault == EB_REASON_NONE; axis++) {
        fault = eb_band_features((const eb_bands *)model->front_end, &stream->fft,
                                 samples + axis * model->window, stream->power,
                                 stream->features + axis * per_axis);
    }
    stream->read_slot = next_slot(stream, stream->read_slot);
    EB_STORE_RELEASE(stream->windows_processed, stream->windows_processed + 1);
    return answer(stream, fault, workspace, result);
}

eb_error eb_stream_flush(eb_stream *stream, eb_workspace *workspace, eb_result *result) {
    eb_error error = eb_stream_process(stream, workspace, result);
    if (error != EB_ERROR_NOT_READY || stream->filled == 0) {
        return error;
    }
    eb_stream_lost(stream);
    return answer(stream, EB_REASON_TOO_SHORT, workspace, result);
}
