#include "classifier.h"
#include "board.h"

static void stop_counting(classifier *self, uint32_t ticks) {
    self->ticks += ticks > self->idle_ticks ? ticks - self->idle_ticks : 0;
}

eb_error classifier_activate(classifier *self, size_t length) {
    const eb_model *model = &self->model;
    const board_region memory = board_memory();
    const board_region store = board_store();
    self->ready = 0;
    self->memory_bytes = 0;
    eb_error error =
        eb_model_open(&self->model, store.start, length < store.size ? length : store.size);
    if (error != EB_SUCCESS) {
        return error;
    }
    const size_t input_bytes =
        model->sample_rate != 0 ? eb_stream_bytes(model, 1) : sizeof(float) * model->feature_count;
    const size_t probability_bytes = sizeof(float) * model->class_count;
    self->memory_bytes = (uint32_t)(probability_bytes + input_bytes + model->workspace_bytes);
    if (self->memory_bytes > memory.size) {
        return EB_ERROR_MEMORY;
    }
    self->probabilities = (float *)(void *)memory.start;
    self->row = self->probabilities + model->class_count;
    eb_workspace_init(&self->workspace, memory.start + probability_bytes + input_bytes,
                      model->workspace_bytes);
    if (model->sample_rate != 0) {
        error = eb_stream_init(&self->stream, model, self->row, input_bytes);
    }
    board_count_start();
    self->idle_ticks = board_count_stop();
    self->ticks = 0;
    self->ready = error == EB_SUCCESS;
    return error;
}

eb_error classifier_classify_row(classifier *self) {
    board_stack_mark();
    board_count_start();
    eb_error error = eb_classify(&self->model, &self->workspace, self->row,
                                 self->model.feature_count, &self->result);
    uint32_t ticks = board_count_stop();
    self->stack_bytes = board_stack_used();
    stop_counting(self, ticks);
    return error;
}

size_t classifier_push(classifier *self, const void *samples, size_t instants, const float *scale) {
    board_count_start();
    size_t taken = scale != NULL ? eb_stream_push_s16(&self->stream, (const int16_t *)samples,
                                                      instants, *scale)
                                 : eb_stream_push(&self->stream, (const float *)samples, instants);
    stop_counting(self, board_count_stop());
    return taken;
}

eb_error classifier_process(classifier *self, int flushing) {
    board_stack_mark();
    board_count_start();
    eb_error error = flushing ? eb_stream_flush(&self->stream, &self->workspace, &self->result)
                              : eb_stream_process(&self->stream, &self->workspace, &self->result);
    uint32_t ticks = board_count_stop();
    self->stack_bytes = board_stack_used();
    stop_counting(self, ticks);
    return error;
}
