/* A device's start, and its sensor. */
#include "../bits.h"
#include "classifier.h"
#include "frames.h"

int eb_device_init(eb_device *device, const eb_device_config *config) {
    volatile uint8_t *bytes =
        (volatile uint8_t *)device; /* volatile keeps memset out of the link */
    for (size_t i = 0; i < sizeof *device; i++) {
        bytes[i] = 0;
    }
    device->config = config;
    if (config->frame_bytes < EB_MIN_FRAME_BYTES) {
        return EB_ERROR_MEMORY;
    }
    if (config->sensor.rate != 0 && config->sensor.axes - 1 >= EB_MAX_AXES) {
        return EB_ERROR_COUNT;
    }
    eb_classifier_check_built_in(device);
    if ((uintptr_t)config->memory % sizeof(float) != 0 ||
        eb_store_init(&device->store, config->flash, eb_classifier_approve, device,
                      &device->model) == EB_ERROR_ALIGNMENT) {
        return EB_ERROR_ALIGNMENT;
    }
    if (device->model.class_count == 0) {
        eb_classifier_restore(device);
    }
    device->sensor_rpm = eb_float_of(eb_store_note(&device->store));
    eb_classifier_start(device, EB_MODE_SENSOR);
    return device->model.class_count != 0 ? 0 : EB_ERROR_NO_MODEL;
}

static int classifies_sensor(const eb_device *device) {
    return device->mode == EB_MODE_SENSOR && device->model.sample_rate != 0;
}

static void classify_sensed(eb_device *device, const int16_t *samples, size_t instants) {
    const eb_device_config *config = device->config;
    for (size_t at = 0; at < instants;) {
        at += eb_stream_push_s16(&device->stream, samples + at * config->sensor.axes, instants - at,
                                 config->sensor.scale);
        eb_error error = EB_SUCCESS;
        while ((error = eb_classifier_process(device, 0)) == EB_SUCCESS) {
            if (config->report != NULL) {
                config->report(config->context, &device->result);
            }
        }
        if (error != EB_ERROR_NOT_READY) {
            return;
        }
    }
}

void eb_device_sense(eb_device *device, const int16_t *samples, size_t instants, uint32_t lost) {
    const eb_sensor *sensor = &device->config->sensor;
    if (sensor->rate == 0) {
        return;
    }
    eb_tally_up(&device->counters.lost_samples, lost);
    device->sensed += lost;
    /* A host that vanishes must not leave the machine unwatched. */
    eb_tally_up(&device->unheard, (uint32_t)instants);
    eb_tally_up(&device->unheard, lost);
    if (device->mode != EB_MODE_SENSOR && device->unheard / EB_LEASE_SECONDS >= sensor->rate) {
        eb_classifier_start(device, EB_MODE_SENSOR);
    }
    if (classifies_sensor(device)) {
        if (lost != 0) {
            eb_stream_lost(&device->stream);
        }
        classify_sensed(device, samples, instants);
    } else if (device->mode == EB_MODE_RECORD && instants != 0) {
        eb_frame_begin(device, EB_SENSED, 0, 0);
        eb_frame_add_word(device, device->sensed);
        eb_frame_add(device, samples, sizeof *samples * sensor->axes * instants);
        eb_frame_end(device);
    }
    device->sensed += (uint32_t)instants;
}

void eb_device_set_speed(eb_device *device, float rpm) {
    device->sensor_rpm = rpm;
    if (classifies_sensor(device)) {
        eb_stream_set_speed(&device->stream, rpm);
    }
}

eb_stream *eb_device_stream(eb_device *device) {
    return classifies_sensor(device) ? &device->stream : NULL;
}

void eb_device_fault(eb_device *device, uint32_t cause, uint32_t address) {
    if (device->config != NULL) {
        eb_frame_begin(device, EB_FAULT, 0, device->last_sequence);
        eb_frame_add_word(device, cause);
        eb_frame_add_word(device, address);
        eb_frame_end(device);
    }
}
