/* The requests that change the model. */
#include "commands.h"

static int begin_upload(eb_device *device, const eb_frame *request) {
    if (request->payload_bytes != 4) {
        return EB_ERROR_COUNT;
    }
    if (device->is_on_trial) { /* its slot is about to be erased */
        eb_classifier_start(device, EB_MODE_SENSOR);
    }
    return eb_store_begin(&device->store, request->payload[0]);
}

/* Bytes that the store already has are skipped, so a host may resend in other pieces. */
static int take_upload(eb_device *device, const eb_frame *request) {
    eb_store *store = &device->store;
    if (request->payload_bytes < 4) {
        return EB_ERROR_COUNT;
    }
    if (store->upload_bytes == 0 || request->payload[0] > store->received_bytes) {
        return EB_STORE_OUT_OF_ORDER;
    }
    uint8_t *bytes = (uint8_t *)(request->payload + 1);
    const size_t size = request->payload_bytes - 4;
    const size_t known = store->received_bytes - request->payload[0];
    for (size_t i = 0; i < size; i++) {
        bytes[i] ^= request->argument;
    }
    return known < size ? eb_store_write(store, bytes + known, size - known) : 0;
}

static int start_trial(eb_device *device) {
    device->is_on_trial = 1;
    int error = eb_store_open_upload(&device->store, &device->model);
    const uint32_t needed_bytes = device->needed_bytes;
    eb_classifier_start(device, error == 0 ? EB_MODE_HOST : EB_MODE_SENSOR);
    device->needed_bytes = needed_bytes;
    return error;
}

static int switch_model(eb_device *device, int (*change)(eb_store *, eb_model *)) {
    if (device->is_on_trial) {
        eb_classifier_start(device, EB_MODE_SENSOR);
    }
    const eb_slot *before = eb_store_active(&device->store);
    int error = change(&device->store, &device->model);
    if (eb_store_active(&device->store) != before) {
        if (device->model.class_count == 0) {
            eb_classifier_restore(device);
        }
        eb_classifier_start(device, EB_MODE_SENSOR);
    }
    eb_tally_up(error == 0 ? &device->counters.updates : &device->counters.refused_updates, 1);
    return error;
}

/* The request names what it drops, so that a copy sent across a restart drops nothing more. */
static int roll_back(eb_device *device, const eb_frame *request) {
    const eb_slot *active = eb_store_active(&device->store);
    if (request->payload_bytes != 4) {
        return EB_ERROR_COUNT;
    }
    if (active == NULL || active->generation != request->payload[0]) {
        return EB_STORE_OUT_OF_ORDER;
    }
    const int to_built_in = eb_classifier_follows_built_in(device);
    return switch_model(device, to_built_in ? eb_store_remove : eb_store_roll_back);
}

int eb_serve_update(eb_device *device, const eb_frame *request) {
    switch (request->kind) {
    case EB_BEGIN:
        return begin_upload(device, request);
    case EB_UPLOAD:
        return take_upload(device, request);
    case EB_ACTIVATE:
        return request->argument ? start_trial(device) : switch_model(device, eb_store_activate);
    default:
        return roll_back(device, request);
    }
}
