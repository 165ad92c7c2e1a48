#include "host.h"
#include "vector/vector.h"
#include "waveform.h"

#include <stdlib.h>
#include <string.h>

#define STACK_WORDS 2048

/* A workspace and a row buffer for one call, which is what makes a model safe across threads. */
typedef struct {
    eb_workspace workspace;
    float *row;
    uint32_t *heap;
    uint32_t stack[STACK_WORDS];
} call_memory;

static int acquire(call_memory *memory, const eb_model *model) {
    size_t words = model->feature_count + model->workspace_bytes / 4 + 1;
    memory->heap = words > STACK_WORDS ? (uint32_t *)malloc(4 * words) : NULL;
    uint32_t *start = words > STACK_WORDS ? memory->heap : memory->stack;
    if (start == NULL) {
        return 0;
    }
    memory->row = (float *)(void *)start;
    eb_workspace_init(&memory->workspace, start + model->feature_count, model->workspace_bytes);
    return 1;
}

/* A finite double beyond float's range is an outlier, not a missing value. */
static inline float narrow(double value) {
    float narrowed = (float)value;
    float excess = (float)(value - value); /* NaN unless the value is finite */
    narrowed = narrowed > FLT_MAX ? FLT_MAX : narrowed;
    return (narrowed < -FLT_MAX ? -FLT_MAX : narrowed) + excess;
}

static inline const float *as_floats(const char *row, size_t count, ptrdiff_t stride, int is_double,
                                     float *restrict buffer) {
    if (is_double && stride == sizeof(double)) {
        for (size_t i = 0; i < count; i++) {
            buffer[i] = narrow(((const double *)(const void *)row)[i]);
        }
    } else if (is_double || stride != sizeof(float)) {
        for (size_t i = 0; i < count; i++, row += stride) {
            const void *value = row;
            buffer[i] = is_double ? narrow(*(const double *)value) : *(const float *)value;
        }
    } else {
        return (const float *)(const void *)row;
    }
    return buffer;
}

static inline void record(const eb_model *model, const eb_workspace *workspace,
                          const eb_result *result, const host_outputs *outputs, size_t index) {
    host_answer answer = {result->class_index, result->probability, result->status, result->reason,
                          result->missing};
    outputs->answers[index] = answer;
    if (outputs->scores != NULL) {
        memcpy(outputs->scores + index * model->column_count, eb_scores(workspace),
               sizeof(int32_t) * model->column_count);
    }
    if (outputs->probabilities != NULL) {
        eb_probabilities(model, workspace, outputs->probabilities + index * model->class_count,
                         model->class_count);
    }
}

int host_classify_rows(const eb_model *model, const char *rows, size_t count, ptrdiff_t row_stride,
                       ptrdiff_t value_stride, int is_double, host_outputs outputs) {
    call_memory memory;
    if (!acquire(&memory, model)) {
        return EB_ERROR_MEMORY;
    }
    eb_error error = EB_SUCCESS;
    for (size_t i = 0; i < count && error == EB_SUCCESS; i++) {
        eb_result result;
        const float *row = as_floats(rows + (ptrdiff_t)i * row_stride, model->feature_count,
                                     value_stride, is_double, memory.row);
        error = eb_classify(model, &memory.workspace, row, model->feature_count, &result);
        if (error == EB_SUCCESS) {
            record(model, &memory.workspace, &result, &outputs, i);
        }
    }
    free(memory.heap);
    return error;
}

uint64_t host_classify_one(const eb_model *model, const char *row, int is_double) {
    host_answer answer = {-1, 0.0f, EB_BAD_INPUT, EB_REASON_NONE, 0};
    host_outputs outputs = {&answer, NULL, NULL, NULL};
    host_classify_rows(model, row, 1, 0, is_double ? 8 : 4, is_double, outputs);
    return (uint64_t)eb_bits_of(answer.probability) << 32 |
           (uint64_t)(answer.class_index + 1) << 16 | (uint64_t)answer.status << 8 | answer.reason;
}

ptrdiff_t host_classify_samples(eb_stream *stream, const char *samples, size_t instants,
                                float scale, host_outputs outputs) {
    const eb_model *model = stream->model;
    call_memory memory;
    if (!acquire(&memory, model)) {
        return EB_ERROR_MEMORY;
    }
    size_t windows = 0;
    eb_error error = EB_SUCCESS;
    for (size_t at = 0; at < instants && error == EB_SUCCESS;) {
        const void *start = samples;
        size_t first = at * model->axes;
        at += scale != 0.0f
                  ? eb_stream_push_s16(stream, (const int16_t *)start + first, instants - at, scale)
                  : eb_stream_push(stream, (const float *)start + first, instants - at);
        eb_result result;
        error = eb_stream_process(stream, &memory.workspace, &result);
        if (error == EB_SUCCESS) {
            record(model, &memory.workspace, &result, &outputs, windows);
            if (outputs.features != NULL) {
                memcpy(outputs.features + windows * model->feature_count,
                       eb_stream_features(stream), sizeof(float) * model->feature_count);
            }
            windows++;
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

const char *host_vector_name(void) { return EB_VECTOR_NAME; }
