/* The requests with which a host feeds the model. */
#include "../bits.h"
#include "commands.h"

float eb_first_float(const eb_frame *request) { return eb_float_of(request->payload[0]); }

void eb_send_result(eb_device *device) {
    const eb_model *model = &device->model;
    const eb_result *result = &device->result;
    const size_t input_bytes =
        eb_takes_packed(model) ? device->packed_bytes : sizeof(float) * model->feature_count;
    float *probabilities = eb_classifier_probabilities(device);
    eb_probabilities(model, &device->workspace, probabilities, model->class_count);
    eb_frame_begin(device, EB_RESULT, (uint8_t)device->last_results, device->last_sequence);
    eb_frame_add_word(device, (uint32_t)result->class_index);
    eb_frame_add(device, &result->probability, sizeof result->probability);
    eb_frame_add_word(device, result->status | (uint32_t)result->reason << 8 |
                                  (uint32_t)result->missing << 16);
    eb_frame_add_word(device, device->result_ticks);
    eb_frame_add_word(device, device->stack_bytes);
    eb_frame_add_word(device, eb_crc32(0, eb_classifier_features(device), input_bytes));
    eb_frame_add(device, eb_scores(&device->workspace), sizeof(int32_t) * model->column_count);
    eb_frame_add(device, probabilities, sizeof(float) * model->class_count);
    eb_frame_end(device);
}

static eb_error answer_with(eb_device *device, eb_error error) {
    if (error == EB_SUCCESS) {
        device->last_results++;
        eb_send_result(device);
    }
    return error;
}

static int take_packed(eb_device *device, const eb_frame *request) {
    if (request->payload_bytes < 4) {
        return EB_ERROR_COUNT;
    }
    const size_t at = request->payload[0], size = request->payload_bytes - 4;
    if (at != 0 && at != device->packed_bytes) {
        return EB_STORE_OUT_OF_ORDER;
    }
    if (at + size > eb_classifier_room(device)) {
        return EB_ERROR_MEMORY;
    }
    volatile uint8_t *to = (uint8_t *)eb_classifier_row(device) + at;
    for (size_t i = 0; i < size; i++) {
        to[i] = ((const uint8_t *)(request->payload + 1))[i];
    }
    device->packed_bytes = (uint32_t)(at + size);
    return request->argument != 0 ? answer_with(device, eb_classify_packed(device, 0)) : 0;
}

static int take_row(eb_device *device, const eb_frame *request) {
    const size_t features = device->model.feature_count;
    if (request->payload_bytes < 8 || request->payload_bytes % 4 != 0) {
        return EB_ERROR_COUNT;
    }
    const size_t first = request->payload[0];
    const size_t count = request->payload_bytes / 4 - 1;
    if (first > features || count > features - first) {
        return EB_ERROR_COUNT;
    }
    float *row = eb_classifier_row(device);
    for (size_t i = 0; i < count; i++) {
        row[first + i] = eb_float_of(request->payload[1 + i]);
    }
    return first + count < features ? 0 : answer_with(device, eb_classifier_classify_row(device));
}

static eb_error send_window_results(eb_device *device, int flushing) {
    eb_error error = EB_SUCCESS;
    while (error == EB_SUCCESS) {
        error = answer_with(device, eb_classifier_process(device, flushing));
    }
    return error == EB_ERROR_NOT_READY ? EB_SUCCESS : error;
}

static int take_samples(eb_device *device, const eb_frame *request) {
    const int is_s16 = request->kind == EB_SAMPLES_S16;
    const float scale = eb_first_float(request);
    const size_t instant_bytes = (size_t)device->model.axes * (is_s16 ? 2 : 4);
    const size_t size = request->payload_bytes;
    size_t at = is_s16 ? sizeof scale : 0;
    if (size < at || (size - at) % instant_bytes != 0) {
        return EB_ERROR_COUNT;
    }
    while (at < size) {
        const uint8_t *samples = (const uint8_t *)request->payload + at;
        const size_t instants = (size - at) / instant_bytes;
        at += instant_bytes * eb_classifier_push(device, samples, instants, is_s16 ? &scale : NULL);
        eb_error error = send_window_results(device, 0);
        if (error != EB_SUCCESS) {
            return error;
        }
    }
    return 0;
}

int eb_serve_input(eb_device *device, const eb_frame *request) {
    if (device->model.class_count == 0) {
        return EB_ERROR_NO_MODEL;
    }
    if (!eb_host_feeds(device)) {
        return EB_STORE_OUT_OF_ORDER;
    }
    const int is_of_rows = request->kind == EB_ROW || request->kind == EB_PACKED;
    const int kind_of_rows = eb_takes_packed(&device->model) ? EB_PACKED : EB_ROW;
    if (device->model.sample_rate != 0 ? is_of_rows : request->kind != kind_of_rows) {
        return EB_ERROR_NO_FRONT_END;
    }
    switch (request->kind) {
    case EB_ROW:
        return take_row(device, request);
    case EB_PACKED:
        return take_packed(device, request);
    case EB_LOST:
        eb_stream_lost(&device->stream);
        device->ticks = 0;
        return 0;
    case EB_AGE:
        if (request->payload_bytes != sizeof(float)) {
            return EB_ERROR_COUNT;
        }
        eb_stream_set_age(&device->stream, eb_first_float(request));
        return 0;
    case EB_FLUSH:
        return send_window_results(device, 1);
    default:
        return take_samples(device, request);
    }
}
