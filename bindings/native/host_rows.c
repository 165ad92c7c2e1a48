#include "host_rows.h"
#include "call.h"
#include "gaussian_batch.h"
#include "score.h"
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

/* One call's rows, and where their answers go. */
typedef struct {
    const eb_model *model;
    host_rows rows;
    host_outputs outputs;
    int32_t *labels;
    call_memory memory;
} row_job;

static inline const float *row_of(const row_job *job, size_t index, float *buffer) {
    return as_floats(job->rows.values + (ptrdiff_t)index * job->rows.row_stride,
                     job->model->feature_count, job->rows.value_stride, job->rows.is_double,
                     buffer);
}

static inline void deliver(row_job *job, const eb_result *result, size_t index) {
    if (job->labels != NULL) {
        job->labels[index] = result->class_index;
    } else {
        record(job->model, &job->memory.workspace, result, &job->outputs, index);
    }
}

static inline eb_error classify_row(row_job *job, size_t index) {
    eb_result result;
    eb_error error =
        eb_classify(job->model, &job->memory.workspace, row_of(job, index, job->memory.row),
                    job->model->feature_count, &result);
    if (error == EB_SUCCESS) {
        deliver(job, &result, index);
    }
    return error;
}

static void finish_from_scores(row_job *job, int32_t (*scores)[BATCH_ROWS], size_t row,
                               size_t index) {
    eb_scoring scoring = {0};
    eb_result result;
    scoring.scores = (int32_t *)(void *)job->memory.workspace.memory;
    for (size_t column = 0; column < job->model->column_count; column++) {
        scoring.scores[column] = scores[column][row];
    }
    eb_decide(job->model, &scoring, &result);
    deliver(job, &result, index);
}

/* Returns how many of the first rows it has answered. */
static size_t classify_gaussian_batches(row_job *job) {
    const eb_model *model = job->model;
    const size_t floats = gaussian_batch_floats(model);
    const size_t features = model->feature_count;
    float *scratch = NULL;
    if (job->rows.count < BATCH_ROWS || !is_plain_gaussian(model) ||
        (scratch = (float *)malloc(2 * sizeof(float) * floats + CACHE_LINE)) == NULL) {
        return 0;
    }
    float *aligned = scratch + (0 - (uintptr_t)scratch) % CACHE_LINE / sizeof(float);
    float *converted = aligned + floats;
    int32_t(*scores)[BATCH_ROWS] =
        (int32_t(*)[BATCH_ROWS])(void *)(converted + BATCH_ROWS * features);
    size_t done = 0;
    for (; job->rows.count - done >= BATCH_ROWS; done += BATCH_ROWS) {
        const float *rows[BATCH_ROWS];
        int32_t best[BATCH_ROWS];
        for (size_t row = 0; row < BATCH_ROWS; row++) {
            rows[row] = row_of(job, done + row, converted + row * features);
        }
        score_gaussian_batch(model, rows, aligned, scores, best);
        for (size_t row = 0; row < BATCH_ROWS; row++) {
            if (best[row] < 0) {
                classify_row(job, done + row);
            } else if (job->labels != NULL) {
                job->labels[done + row] = best[row];
            } else {
                finish_from_scores(job, scores, row, done + row);
            }
        }
    }
    free(scratch);
    return done;
}

int host_classify_rows(const eb_model *model, host_rows rows, host_outputs outputs,
                       int32_t *labels) {
    row_job job;
    job.model = model, job.rows = rows, job.outputs = outputs, job.labels = labels;
    if (!acquire(&job.memory, model)) {
        return EB_ERROR_MEMORY;
    }
    eb_error error = EB_SUCCESS;
    for (size_t i = classify_gaussian_batches(&job); i < rows.count && error == EB_SUCCESS; i++) {
        error = classify_row(&job, i);
    }
    free(job.memory.heap);
    return error;
}

uint64_t host_classify_one(const eb_model *model, const char *row, int is_double) {
    host_answer answer = {-1, 0.0f, EB_BAD_INPUT, EB_REASON_NONE, 0};
    host_outputs outputs = {&answer, NULL, NULL, NULL};
    host_rows rows = {row, 1, 0, is_double ? 8 : 4, is_double};
    host_classify_rows(model, rows, outputs, NULL);
    return (uint64_t)eb_bits_of(answer.probability) << 32 |
           (uint64_t)(answer.class_index + 1) << 16 | (uint64_t)answer.status << 8 | answer.reason;
}

const char *host_vector_name(void) { return EB_VECTOR_NAME; }
