#include "host_signal.h"
#include "call.h"
#include "waveform.h"

static void record_window(const eb_stream *stream, const eb_workspace *workspace,
                          const eb_result *result, const host_outputs *outputs, size_t index) {
    const eb_model *model = stream->model;
    record(model, workspace, result, outputs, index);
    if (outputs->features != NULL) {
        memcpy(outputs->features + index * model->feature_count, eb_stream_features(stream),
               sizeof(float) * model->feature_count);
    }
}

/* The next samples then arrive from memory while this window is transformed. */
static void fetch_ahead(const char *next, size_t bytes) {
    for (size_t at = 0; at < bytes && at < 4096; at += CACHE_LINE) {
        __builtin_prefetch(next + at);
    }
}

ptrdiff_t host_classify_samples(eb_stream *stream, const char *samples, size_t instants,
                                float scale, host_outputs outputs, int64_t *ends) {
    const eb_model *model = stream->model;
    call_memory memory;
    if (!acquire(&memory, model)) {
        return EB_ERROR_MEMORY;
    }
    const size_t instant_bytes = model->axes * (scale != 0.0f ? sizeof(int16_t) : sizeof(float));
    size_t windows = 0;
    eb_error error = EB_SUCCESS;
    for (size_t at = 0; at < instants && (error == EB_SUCCESS || error == EB_ERROR_NOT_READY);) {
        const void *start = samples;
        size_t first = at * model->axes;
        at += scale != 0.0f
                  ? eb_stream_push_s16(stream, (const int16_t *)start + first, instants - at, scale)
                  : eb_stream_push(stream, (const float *)start + first, instants - at);
        fetch_ahead(samples + at * instant_bytes, (instants - at) * instant_bytes);
        eb_result result;
        error = eb_stream_process(stream, &memory.workspace, &result);
        if (error == EB_SUCCESS) {
            ends[windows] = (int64_t)at;
            record_window(stream, &memory.workspace, &result, &outputs, windows++);
        }
    }
    free(memory.heap);
    return error == EB_SUCCESS || error == EB_ERROR_NOT_READY ? (ptrdiff_t)windows : error;
}

int host_signal_fault(const float *samples, uint32_t instants, uint32_t axes) {
    const uint32_t count = instants - instants % EB_WAVEFORM_MULTIPLE;
    if (count == 0) {
        return EB_REASON_TOO_SHORT;
    }
    float *plane = (float *)malloc(sizeof(float) * count);
    if (plane == NULL) {
        return EB_ERROR_MEMORY;
    }
    eb_reason fault = EB_REASON_NONE;
    for (uint32_t axis = 0; axis < axes && fault == EB_REASON_NONE; axis++) {
        eb_waveform waveform;
        for (size_t i = 0; i < count; i++) {
            plane[i] = samples[i * axes + axis];
        }
        fault = eb_waveform_inspect(plane, count, &waveform);
    }
    free(plane);
    return (int)fault;
}

int host_flush(eb_stream *stream, host_outputs outputs) {
    call_memory memory;
    if (!acquire(&memory, stream->model)) {
        return EB_ERROR_MEMORY;
    }
    eb_result result;
    eb_error error = eb_stream_flush(stream, &memory.workspace, &result);
    if (error == EB_SUCCESS) {
        record_window(stream, &memory.workspace, &result, &outputs, 0);
    }
    free(memory.heap);
    return error == EB_SUCCESS ? 1 : error == EB_ERROR_NOT_READY ? 0 : error;
}
