/* Runs each request once, however often it arrives, and answers it every time. */
#include "commands.h"

#define STALE_SEQUENCES 1024u /* a request this far behind the last one is a late copy */

static void add_text(eb_device *device, const char *text) {
    do {
        eb_frame_add(device, text, 1);
    } while (*text++ != 0);
}

static void add_held(eb_device *device, uint32_t checksum, uint32_t size, uint32_t generation) {
    eb_frame_add_word(device, checksum);
    eb_frame_add_word(device, size);
    eb_frame_add_word(device, generation);
}

static void add_slot(eb_device *device, const eb_slot *slot) {
    if (slot != NULL) {
        add_held(device, slot->model_checksum, slot->size, slot->generation);
    } else {
        add_held(device, 0, 0, 0);
    }
}

static void add_identity(eb_device *device) {
    const eb_device_config *config = device->config;
    eb_frame_add_word(device, EB_PROTOCOL_VERSION | EB_FORMAT_VERSION << 16);
    eb_frame_add_word(device, (uint32_t)config->frame_bytes - EB_FRAME_OVERHEAD);
    eb_frame_add_word(device, (uint32_t)config->memory_bytes);
    eb_frame_add_word(device, config->flash->slot_bytes - EB_FLASH_UNIT);
    eb_frame_add_word(device, config->meter != NULL && config->meter->is_emulated);
    eb_frame_add(device, &config->sensor, sizeof config->sensor);
    eb_frame_add_word(device, device->model.checksum);
    eb_frame_add_word(device, device->model.blob_bytes);
    add_slot(device, eb_store_active(&device->store));
    if (eb_classifier_follows_built_in(device)) {
        add_held(device, device->built_in_checksum, (uint32_t)config->built_in_bytes, 0);
    } else {
        add_slot(device, eb_store_previous(&device->store));
    }
    add_text(device, config->board_name);
    add_text(device, eb_vector_name());
}

static void add_needs(eb_device *device) {
    const size_t stream_bytes = device->model.sample_rate != 0 ? sizeof device->stream : 0;
    eb_frame_add_word(device, device->needed_bytes);
    eb_frame_add_word(device, (uint32_t)(sizeof device->model + sizeof device->workspace +
                                         sizeof device->result + stream_bytes));
    add_text(device, device->store.refused_section);
}

static void reply(eb_device *device, const eb_frame *request) {
    eb_frame_begin(device, EB_DONE, (uint8_t)device->last_status, request->sequence);
    switch (request->kind) {
    case EB_IDENTIFY:
        add_identity(device);
        break;
    case EB_ACTIVATE:
    case EB_ROLL_BACK:
    case EB_MODE:
        add_needs(device);
        break;
    case EB_COUNTERS:
        if (request->argument == EB_READ_OWN) {
            eb_frame_add(device, &device->counters, sizeof device->counters);
        } else if (request->argument == EB_READ_DRIFT && device->drift != NULL) {
            eb_frame_add(device, device->drift, device->drift->bytes);
        }
        break;
    default:
        if (device->last_results != 0) {
            eb_frame_add_word(device, device->last_results);
        }
    }
    eb_frame_end(device);
}

static int set_mode(eb_device *device, uint8_t mode) {
    if (mode > EB_MODE_HOST_COUNTED) {
        return EB_UNKNOWN_REQUEST;
    }
    if (mode == EB_MODE_RECORD && device->config->sensor.rate == 0) {
        return EB_STORE_WRONG_SENSOR;
    }
    if (mode != device->mode || eb_host_feeds(device)) {
        eb_classifier_start(device, mode);
    }
    return 0;
}

static int take_speed(eb_device *device, const eb_frame *request) {
    if (request->payload_bytes != sizeof(float)) {
        return EB_ERROR_COUNT;
    }
    if (request->argument != EB_SPEED_OF_INPUT) {
        eb_device_set_speed(device, eb_first_float(request));
        const int is_kept = request->argument == EB_SPEED_TO_KEEP;
        return is_kept ? eb_store_keep_note(&device->store, request->payload[0]) : 0;
    }
    if (!eb_host_feeds(device)) {
        return EB_STORE_OUT_OF_ORDER;
    }
    if (device->model.sample_rate != 0) {
        eb_stream_set_speed(&device->stream, eb_first_float(request));
    }
    return 0;
}

static int serve_counters(eb_device *device, uint8_t task) {
    if (task == EB_READ_OWN || task > EB_RESET_DRIFT) {
        return task == EB_READ_OWN ? 0 : EB_UNKNOWN_REQUEST;
    }
    if (device->model.class_count == 0) {
        return EB_ERROR_NO_MODEL;
    }
    if (task == EB_RESET_DRIFT) {
        eb_classifier_recount(device);
    }
    return device->drift != NULL ? 0 : (int)EB_ERROR_MEMORY;
}

static int run_request(eb_device *device, const eb_frame *request) {
    switch (request->kind) {
    case EB_IDENTIFY:
        return 0;
    case EB_COUNTERS:
        return serve_counters(device, request->argument);
    case EB_MODE:
        return set_mode(device, request->argument);
    case EB_SPEED:
        return take_speed(device, request);
    case EB_BEGIN:
    case EB_UPLOAD:
    case EB_ACTIVATE:
    case EB_ROLL_BACK:
        return eb_serve_update(device, request);
    case EB_ROW:
    case EB_PACKED:
    case EB_SAMPLES:
    case EB_SAMPLES_S16:
    case EB_LOST:
    case EB_AGE:
    case EB_FLUSH:
        return eb_serve_input(device, request);
    default:
        return EB_UNKNOWN_REQUEST;
    }
}

static void serve(eb_device *device, const eb_frame *request) {
    const uint16_t behind = (uint16_t)(device->last_sequence - request->sequence);
    const int is_repeat = behind == 0 && request->checksum == device->last_checksum;
    const int is_stale = behind != 0 && behind <= STALE_SEQUENCES && device->last_checksum != 0 &&
                         request->kind != EB_IDENTIFY;
    device->unheard = 0;
    eb_tally_up(&device->counters.repeated_requests, is_repeat || is_stale);
    if (is_stale) {
        return;
    }
    if (!is_repeat) {
        device->last_sequence = request->sequence;
        device->last_checksum = request->checksum;
        device->last_results = 0;
        const int status = run_request(device, request);
        device->last_status = (int8_t)status;
    } else if (device->last_results != 0) {
        eb_send_result(device);
    }
    reply(device, request);
}

void eb_device_receive(eb_device *device, const uint8_t *bytes, size_t size) {
    for (const uint8_t *end = bytes + size; bytes != end;) {
        eb_frame frame;
        eb_take_lines(device, &bytes, end);
        if (bytes == end) {
            return;
        }
        const eb_frame_state state = eb_frame_take(device, &bytes, end, &frame);
        device->awaits_frame = state != EB_FRAME_INTACT;
        if (state == EB_FRAME_DAMAGED) {
            eb_tally_up(&device->counters.bad_frames, 1);
            eb_frame_begin(device, EB_DAMAGED, 0, device->last_sequence);
            eb_frame_end(device);
        } else if (state == EB_FRAME_INTACT && frame.kind < EB_DONE) { /* not its own echo */
            serve(device, &frame);
        }
    }
}
