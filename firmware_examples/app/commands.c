/* The firmware's command set. See docs/protocol.md. */
#include "classifier.h"
#include "frames.h"
#include "vector/vector.h"

#define PROTOCOL_VERSION 1u

enum { IDENTIFY = 1, UPLOAD, ACTIVATE, ROW, SAMPLES, SAMPLES_S16, LOST, SPEED, FLUSH };
enum { DONE = 0x80, RESULT, FAULT };

static classifier active;
static frame request;

static void begin_reply(eb_error error) {
    frame_begin(DONE, request.sequence);
    frame_add_word((uint32_t)error);
}

static void add_text(const char *text) {
    do {
        frame_add(text, 1);
    } while (*text++ != 0);
}

static void send_result(const float *features) {
    const eb_model *model = &active.model;
    const eb_result *result = &active.result;
    eb_probabilities(model, &active.workspace, active.probabilities, model->class_count);
    frame_begin(RESULT, request.sequence);
    frame_add_word((uint32_t)result->class_index);
    frame_add(&result->probability, sizeof result->probability);
    frame_add_word(result->status | (uint32_t)result->reason << 8 |
                   (uint32_t)result->missing << 16);
    frame_add_word(active.ticks);
    frame_add_word(active.stack_bytes);
    frame_add_word(eb_crc32(0, features, sizeof(float) * model->feature_count));
    frame_add(eb_scores(&active.workspace), sizeof(int32_t) * model->column_count);
    frame_add(active.probabilities, sizeof(float) * model->class_count);
    frame_end();
    active.ticks = 0;
}

static void identify(void) {
    begin_reply(EB_SUCCESS);
    frame_add_word(PROTOCOL_VERSION | EB_FORMAT_VERSION << 16);
    frame_add_word(BOARD_PAYLOAD_BYTES);
    frame_add_word((uint32_t)board_memory().size);
    frame_add_word((uint32_t)board_store().size);
    add_text(board_name);
    add_text(EB_VECTOR_NAME);
}

/* The words behind the payload's first, which says where in `room` words they go; 0 if they do not
 * fit. */
static size_t words_to_place(size_t at, size_t room) {
    size_t count = request.payload_bytes / 4 - 1;
    int fits = request.payload_bytes % 4 == 0 && at <= room && count <= room - at;
    return fits ? count : 0;
}

static eb_error upload(void) {
    const size_t offset = request.payload.words[0];
    const size_t count = words_to_place(offset / 4, board_store().size / 4);
    if (count == 0 || offset % 4 != 0) {
        return EB_ERROR_COUNT;
    }
    active.ready = 0;
    board_store_write(offset, request.payload.words + 1, count);
    return EB_SUCCESS;
}

static void activate(void) {
    begin_reply(
        classifier_activate(&active, request.payload_bytes == 4 ? request.payload.words[0] : 0));
    frame_add_word(active.memory_bytes);
    frame_add_word(sizeof active.model + sizeof active.workspace + sizeof active.result +
                   (active.model.sample_rate != 0 ? sizeof active.stream : 0));
}

static eb_error take_row(void) {
    const size_t first = request.payload.words[0];
    const size_t count = words_to_place(first, active.model.feature_count);
    if (count == 0) {
        return EB_ERROR_COUNT;
    }
    for (size_t i = 0; i < count; i++) {
        active.row[first + i] = request.payload.floats[1 + i];
    }
    if (first + count < active.model.feature_count) {
        return EB_SUCCESS;
    }
    eb_error error = classifier_classify_row(&active);
    if (error == EB_SUCCESS) {
        send_result(active.row);
    }
    return error;
}

static eb_error send_window_results(int flushing) {
    eb_error error = EB_SUCCESS;
    while ((error = classifier_process(&active, flushing)) == EB_SUCCESS) {
        send_result(eb_stream_features(&active.stream));
    }
    return error == EB_ERROR_NOT_READY ? EB_SUCCESS : error;
}

static eb_error take_samples(void) {
    const float *scale = request.kind == SAMPLES_S16 ? request.payload.floats : NULL;
    const size_t instant_bytes = (size_t)active.model.axes * (scale != NULL ? 2 : 4);
    size_t at = scale != NULL ? sizeof *scale : 0;
    if (request.payload_bytes < at || (request.payload_bytes - at) % instant_bytes != 0) {
        return EB_ERROR_COUNT;
    }
    while (at < request.payload_bytes) {
        size_t instants = (request.payload_bytes - at) / instant_bytes;
        at += instant_bytes * classifier_push(&active, request.payload.bytes + at, instants, scale);
        eb_error error = send_window_results(0);
        if (error != EB_SUCCESS) {
            return error;
        }
    }
    return EB_SUCCESS;
}

static eb_error take_input(void) {
    if (!active.ready) {
        return EB_ERROR_NO_MODEL;
    }
    if ((request.kind == ROW) != (active.model.sample_rate == 0)) {
        return EB_ERROR_NO_FRONT_END;
    }
    switch (request.kind) {
    case ROW:
        return take_row();
    case LOST:
        eb_stream_lost(&active.stream);
        active.ticks = 0;
        return EB_SUCCESS;
    case SPEED:
        if (request.payload_bytes != sizeof(float)) {
            return EB_ERROR_COUNT;
        }
        eb_stream_set_speed(&active.stream, request.payload.floats[0]);
        return EB_SUCCESS;
    case FLUSH:
        return send_window_results(1);
    default:
        return take_samples();
    }
}

void report_fault(uint32_t cause, uint32_t address) {
    frame_begin(FAULT, request.sequence);
    frame_add_word(cause);
    frame_add_word(address);
    frame_end();
}

int main(void) {
    while (frame_receive(&request)) {
        switch (request.kind) {
        case IDENTIFY:
            identify();
            break;
        case UPLOAD:
            begin_reply(upload());
            break;
        case ACTIVATE:
            activate();
            break;
        case ROW:
        case SAMPLES:
        case SAMPLES_S16:
        case LOST:
        case SPEED:
        case FLUSH:
            begin_reply(take_input());
            break;
        default:
            begin_reply(EB_ERROR_VERSION);
        }
        frame_end();
    }
    return 0;
}
