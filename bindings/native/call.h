/* What every batch call needs: memory of its own, and a place for each result. */
#ifndef EB_HOST_CALL_H
#define EB_HOST_CALL_H

#include "host_rows.h"

#include <stdlib.h>
#include <string.h>

#define STACK_WORDS 2048
#define CACHE_LINE 64u

/* A workspace and a row buffer for one call, which is what makes a model safe across threads. */
typedef struct {
    eb_workspace workspace;
    float *row;
    uint32_t *heap;
    uint32_t stack[STACK_WORDS];
} call_memory;

static inline int acquire(call_memory *memory, const eb_model *model) {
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

#endif
