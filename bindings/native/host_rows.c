#include "host_rows.h"
#include "call.h"
#include "vector/vector.h"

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

const char *host_vector_name(void) { return EB_VECTOR_NAME; }
