#include "packed.h"

#include "../score.h"
#include "frames.h"

size_t eb_packed_head_bytes(const eb_model *model) {
    return model->text_count != 0 ? 4 * ((size_t)model->feature_count + model->text_count) : 0;
}

static eb_error classify_texts(eb_device *device, int is_cut) {
    const eb_model *model = &device->model;
    float *row = eb_classifier_row(device);
    const eb_word *lengths = (const eb_word *)(row + model->feature_count);
    eb_text *texts = (eb_text *)(void *)eb_aligned((uint8_t *)row - eb_text_list_bytes(model));
    size_t at = eb_packed_head_bytes(model);
    for (uint32_t i = 0; i < model->text_count; at += lengths[i++]) {
        if (at > device->packed_bytes || lengths[i] > device->packed_bytes - at) {
            return EB_ERROR_COUNT;
        }
        texts[i].bytes = (const char *)row + at;
        texts[i].length = lengths[i];
    }
    const eb_meter *meter = eb_classifier_meter(device);
    meter->stack_mark();
    meter->count_start();
    eb_error error = eb_classify_mixed(model, &device->workspace, row, model->feature_count, texts,
                                       model->text_count, &device->result);
    const uint32_t ticks = meter->count_stop();
    if (is_cut && device->result.status != EB_BAD_INPUT) {
        device->result.status = EB_UNFAMILIAR;
        device->result.reason = EB_REASON_TOO_LONG;
    }
    return eb_classifier_account(device, error, ticks, meter->stack_used());
}

static eb_error classify_numbered(eb_device *device) {
    const float *words = eb_classifier_row(device);
    const size_t count = device->packed_bytes / 8;
    if (device->packed_bytes % 8 != 0) {
        return EB_ERROR_COUNT;
    }
    const eb_meter *meter = eb_classifier_meter(device);
    meter->stack_mark();
    meter->count_start();
    eb_error error = eb_classify_sparse(&device->model, &device->workspace, (const eb_word *)words,
                                        words + count, count, &device->result);
    const uint32_t ticks = meter->count_stop();
    return eb_classifier_account(device, error, ticks, meter->stack_used());
}

eb_error eb_classify_packed(eb_device *device, int is_cut) {
    return device->model.text_count != 0 ? classify_texts(device, is_cut)
                                         : classify_numbered(device);
}

/* Any other columns count as missing. */
static void answer_line(eb_device *device, size_t length, size_t room) {
    const eb_device_config *config = device->config;
    const eb_model *model = &device->model;
    volatile eb_word *words = (eb_word *)eb_classifier_row(device);
    for (uint32_t i = 0; i < model->feature_count; i++) {
        words[i] = EB_NAN_BITS;
    }
    words[model->feature_count] = (uint32_t)(length < room ? length : room);
    device->packed_bytes = (uint32_t)eb_packed_head_bytes(model) + words[model->feature_count];
    if (eb_classify_packed(device, length > room) == EB_SUCCESS) {
        config->report(config->context, &device->result);
    }
}

/* No UTF-8 holds the byte that starts a frame, and every request's kind is a control character. */
void eb_take_lines(eb_device *device, const uint8_t **bytes, const uint8_t *end) {
    if (device->model.text_count != 1 || device->mode != EB_MODE_SENSOR ||
        device->config->report == NULL || device->frame_length != 0) {
        return;
    }
    const size_t head = eb_packed_head_bytes(&device->model);
    const size_t room = eb_classifier_room(device) - head;
    uint8_t *line = (uint8_t *)eb_classifier_row(device) + head;
    size_t length = device->packed_bytes; /* stops at room + 1 */
    for (; *bytes != end; ++*bytes) {
        const uint8_t byte = **bytes;
        if (byte == EB_FRAME_END || (device->awaits_frame && byte < ' ')) {
            length = 0;
            break;
        }
        device->awaits_frame = 0;
        if (byte != '\n' && byte != '\r') {
            if (length < room) {
                line[length] = byte;
            }
            length += length <= room;
        } else if (length != 0) {
            answer_line(device, length, room);
            length = 0;
        }
    }
    device->packed_bytes = (uint32_t)length;
}
