/* What the likelihood blocks, the decision and the front ends share. */
#ifndef EB_SCORE_H
#define EB_SCORE_H

#include "format.h"

#define EB_ONE_BIT (1u << 24) /* score_scale of a model whose score unit is one bit */
#define EB_NEGLIGIBLE_BITS 23u

/* One row on its way through the blocks. */
typedef struct {
    const float *inputs;   /* of the current block */
    uint32_t *rows;        /* per input of the current block, the offset of its table row */
    const int32_t *so_far; /* the priors for the first block, then `scores` */
    int32_t *scores;
    float *scratch;
    uint32_t missing;
    uint32_t out_of_range;
} eb_scoring;

void eb_transform_inputs(const eb_model *model, float *inputs);
void eb_score_grid(const eb_table *grid, eb_scoring *scoring);
void eb_score_edges(const eb_table *table, eb_scoring *scoring);
void eb_score_bernoulli(const eb_table *table, eb_scoring *scoring);
void eb_score_weights(const eb_table *table, uint32_t columns, eb_scoring *scoring);
void eb_score_gaussian(const eb_gaussian *gaussian, uint32_t columns, eb_scoring *scoring);
void eb_decide(const eb_model *model, const eb_scoring *scoring, eb_result *result);

EB_INLINE const char *eb_name_at(const uint32_t *names, int32_t index) {
    return (const char *)names + names[index];
}

EB_INLINE uint8_t *eb_aligned(void *memory) {
    return (uint8_t *)memory + (0 - (uintptr_t)memory) % EB_ALIGNMENT;
}

EB_INLINE eb_error eb_check_call(const eb_model *model, const eb_workspace *workspace, size_t count,
                                 uint32_t expected) {
    if (EB_UNLIKELY(expected == 0)) {
        return EB_ERROR_NO_MODEL;
    }
    if (EB_UNLIKELY(count != expected)) {
        return EB_ERROR_COUNT;
    }
    return EB_UNLIKELY(workspace->size < model->workspace_bytes) ? EB_ERROR_MEMORY : EB_SUCCESS;
}

#endif
