#include "../bits.h"
#include "packed.h"

void eb_tally_up(uint32_t *counter, uint32_t amount) {
    *counter = amount > UINT32_MAX - *counter ? UINT32_MAX : *counter + amount;
}

static void skip_start(void) {}

static uint32_t skip_stop(void) { return 0; }

const eb_meter *eb_classifier_meter(const eb_device *device) {
    static const eb_meter none = {skip_start, skip_stop, skip_start, skip_stop, 0};
    return device->config->meter != NULL ? device->config->meter : &none;
}

/* The least, for an input whose size varies. */
static size_t input_bytes(const eb_model *model) {
    if (eb_takes_packed(model)) {
        return eb_packed_head_bytes(model);
    }
    return model->sample_rate != 0 ? eb_stream_bytes(model, 1)
                                   : sizeof(float) * model->feature_count;
}

static size_t scratch_bytes(const eb_model *model) {
    return eb_round_up(model->workspace_bytes, sizeof(float)) + eb_text_list_bytes(model);
}

static int check_fit(eb_device *device, const eb_model *model) {
    const eb_sensor *sensor = &device->config->sensor;
    device->needed_bytes =
        (uint32_t)(sizeof(float) * model->class_count + input_bytes(model) + scratch_bytes(model));
    if (device->needed_bytes > device->config->memory_bytes) {
        return EB_ERROR_MEMORY;
    }
    const int suits = model->sample_rate == sensor->rate && model->axes == sensor->axes;
    return suits || sensor->rate == 0 || device->is_on_trial ? 0 : EB_STORE_WRONG_SENSOR;
}

int eb_classifier_approve(void *context, const eb_model *model, const uint8_t *upload,
                          size_t size) {
    eb_device *device = (eb_device *)context;
    const eb_device_config *config = device->config;
    if (config->is_trusted != NULL &&
        !config->is_trusted(config->context, upload, model->blob_bytes, upload + model->blob_bytes,
                            size - model->blob_bytes)) {
        return EB_STORE_UNTRUSTED;
    }
    return check_fit(device, model);
}

void eb_classifier_check_built_in(eb_device *device) {
    const eb_device_config *config = device->config;
    eb_model *model = &device->model;
    const int runs =
        eb_model_open(model, config->built_in_blob, config->built_in_bytes) == EB_SUCCESS &&
        check_fit(device, model) == 0;
    device->built_in_checksum = model->checksum;
    device->has_built_in = (uint8_t)runs;
}

int eb_classifier_follows_built_in(const eb_device *device) {
    const eb_slot *active = eb_store_active(&device->store);
    return device->has_built_in && active != NULL && active->generation == 1 &&
           eb_store_previous(&device->store) == NULL;
}

void eb_classifier_restore(eb_device *device) {
    const eb_device_config *config = device->config;
    eb_model *model = &device->model;
    device->is_on_trial = 0;
    if (eb_store_open(&device->store, model) != 0 && device->has_built_in) {
        eb_model_open(model, config->built_in_blob, config->built_in_bytes);
    }
}

float *eb_classifier_probabilities(const eb_device *device) {
    return (float *)device->config->memory;
}

float *eb_classifier_row(const eb_device *device) {
    const eb_model *model = &device->model;
    return eb_classifier_probabilities(device) + model->class_count + scratch_bytes(model) / 4;
}

static uint8_t *input_end(const eb_device *device) {
    return (uint8_t *)eb_classifier_row(device) + input_bytes(&device->model);
}

static uint8_t *memory_end(const eb_device *device) {
    return (uint8_t *)device->config->memory + device->config->memory_bytes / 4 * 4;
}

size_t eb_classifier_room(const eb_device *device) {
    const uint8_t *end = device->drift != NULL ? (uint8_t *)device->drift : memory_end(device);
    return (size_t)(end - (uint8_t *)eb_classifier_row(device));
}

void eb_classifier_recount(eb_device *device) {
    uint8_t *end = memory_end(device);
    const size_t spare = (size_t)(end - input_end(device));
    const size_t left = eb_takes_packed(&device->model) ? spare / 8 * 4 : spare;
    const size_t wanted = eb_counters_bytes(&device->model, EB_MAX_FEATURES);
    const size_t size = wanted < left ? wanted : left;
    device->drift = eb_counters_init(&device->model, end - size, size);
}

static int is_counting(const eb_device *device) {
    return device->mode != EB_MODE_HOST && device->drift != NULL;
}

/* They outlast the test of another model, unless that needs their memory. */
static void keep_counters(eb_device *device) {
    if (device->drift != NULL && (uint8_t *)device->drift < input_end(device)) {
        device->drift = NULL;
    }
    const int is_own = device->drift != NULL && device->drift->checksum == device->model.checksum;
    if (!is_own && device->mode != EB_MODE_HOST) {
        eb_classifier_recount(device);
    }
}

void eb_classifier_start(eb_device *device, uint8_t mode) {
    const eb_model *model = &device->model;
    device->mode = mode;
    if (device->is_on_trial && !eb_host_feeds(device)) {
        eb_classifier_restore(device);
    }
    device->ticks = device->packed_bytes = 0;
    device->last_results = 0;
    if (model->class_count == 0) {
        device->drift = NULL;
        return;
    }
    check_fit(device, model); /* for needed_bytes */
    keep_counters(device);
    float *inputs = eb_classifier_row(device);
    eb_workspace_init(&device->workspace, eb_classifier_probabilities(device) + model->class_count,
                      model->workspace_bytes);
    if (model->sample_rate != 0) {
        eb_stream_init(&device->stream, model, inputs, input_bytes(model));
        eb_stream_set_speed(&device->stream, mode == EB_MODE_SENSOR ? device->sensor_rpm : 0.0f);
    }
    const eb_meter *meter = eb_classifier_meter(device);
    meter->count_start();
    device->idle_ticks = (uint16_t)meter->count_stop();
}

static void add_ticks(eb_device *device, uint32_t ticks) {
    device->ticks += ticks > device->idle_ticks ? ticks - device->idle_ticks : 0;
}

const float *eb_classifier_features(const eb_device *device) {
    return device->model.sample_rate != 0 ? eb_stream_features(&device->stream)
                                          : eb_classifier_row(device);
}

static void count_for_drift(eb_device *device) {
    const eb_model *model = &device->model;
    const float *features = eb_is_sparse(model) ? NULL : eb_classifier_features(device);
    const eb_meter *meter = eb_classifier_meter(device);
    meter->count_start();
    eb_count(device->drift, model, features, &device->result);
    if (model->text_count != 0) {
        const eb_term_counts terms = eb_terms_read(model, &device->workspace);
        eb_count_terms(device->drift, terms.known, terms.total);
    }
    add_ticks(device, meter->count_stop());
}

eb_error eb_classifier_account(eb_device *device, eb_error error, uint32_t ticks,
                               uint32_t stack_bytes) {
    add_ticks(device, ticks);
    if (error == EB_SUCCESS) {
        if (is_counting(device)) {
            count_for_drift(device);
        }
        device->result_ticks = device->ticks;
        device->ticks = 0;
        device->stack_bytes = (uint16_t)stack_bytes;
        eb_tally_up(&device->counters.predictions, 1);
        eb_tally_up(&device->counters.by_status[device->result.status], 1);
    }
    return error;
}

eb_error eb_classifier_classify_row(eb_device *device) {
    const eb_meter *meter = eb_classifier_meter(device);
    const float *row = eb_classifier_row(device);
    meter->stack_mark();
    meter->count_start();
    eb_error error = eb_classify(&device->model, &device->workspace, row,
                                 device->model.feature_count, &device->result);
    uint32_t ticks = meter->count_stop();
    return eb_classifier_account(device, error, ticks, meter->stack_used());
}

size_t eb_classifier_push(eb_device *device, const void *samples, size_t instants,
                          const float *scale) {
    const eb_meter *meter = eb_classifier_meter(device);
    eb_stream *stream = &device->stream;
    meter->count_start();
    size_t taken = scale != NULL
                       ? eb_stream_push_s16(stream, (const int16_t *)samples, instants, *scale)
                       : eb_stream_push(stream, (const float *)samples, instants);
    add_ticks(device, meter->count_stop());
    return taken;
}

eb_error eb_classifier_process(eb_device *device, int flushing) {
    if (device->mode == EB_MODE_SENSOR) { /* marking the stack takes longer than most calls */
        return eb_classifier_account(
            device, eb_stream_process(&device->stream, &device->workspace, &device->result), 0, 0);
    }
    const eb_meter *meter = eb_classifier_meter(device);
    meter->stack_mark();
    meter->count_start();
    eb_error error = flushing
                         ? eb_stream_flush(&device->stream, &device->workspace, &device->result)
                         : eb_stream_process(&device->stream, &device->workspace, &device->result);
    uint32_t ticks = meter->count_stop();
    return eb_classifier_account(device, error, ticks, meter->stack_used());
}
