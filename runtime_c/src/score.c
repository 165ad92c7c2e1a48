/* Runs a row through the model's blocks. */
#include "score.h"

void eb_workspace_init(eb_workspace *workspace, void *memory, size_t size) {
    int usable = memory != NULL && size >= EB_ALIGNMENT;
    workspace->memory = usable ? eb_aligned(memory) : NULL;
    workspace->size = usable ? size : 0;
}

const int32_t *eb_scores(const eb_workspace *workspace) {
    return (const int32_t *)(const void *)workspace->memory;
}

EB_OUTLINE const float *pick_inputs(const eb_model *model, const float *features, uint8_t *memory) {
    float *inputs = (float *)(void *)(memory + model->inputs_at);
    const uint16_t *picks = model->picks;
    for (uint32_t i = 0, count = model->input_count; i < count; i++) {
        inputs[i] = features[picks[i]];
    }
#if !defined(EB_WITHOUT_XFRM)
    if (model->transform_count != 0) {
        eb_transform_inputs(model, inputs);
    }
#endif
    return inputs;
}

EB_INLINE void score_block(const eb_block *block, uint32_t columns, eb_scoring *scoring) {
    const eb_table *table = (const eb_table *)block->section;
    (void)table, (void)columns;
#if !defined(EB_WITHOUT_GRID)
    if (block->tag == EB_TAG_GRID) {
        eb_score_grid(table, scoring);
        return;
    }
#endif
#if !defined(EB_WITHOUT_GAUS)
    if (block->tag == EB_TAG_GAUS) {
        eb_score_gaussian((const eb_gaussian *)block->section, columns, scoring);
        return;
    }
#endif
#if !defined(EB_WITHOUT_EDGE)
    if (block->tag == EB_TAG_EDGE) {
        eb_score_edges(table, scoring);
        return;
    }
#endif
#if !defined(EB_WITHOUT_BERN)
    if (block->tag == EB_TAG_BERN) {
        eb_score_bernoulli(table, scoring);
        return;
    }
#endif
#if !defined(EB_WITHOUT_WGHT)
    if (block->tag == EB_TAG_WGHT) {
        eb_score_weights(table, columns, scoring);
        return;
    }
#endif
}

EB_OUTLINE void score_other_blocks(const eb_model *model, eb_scoring *scoring) {
    scoring->so_far = scoring->scores;
    for (uint32_t i = 1; i < model->block_count; i++) {
        scoring->inputs += model->blocks[i - 1].count;
        scoring->rows += model->blocks[i - 1].count;
        score_block(model->blocks + i, model->column_count, scoring);
    }
}

eb_error eb_classify(const eb_model *model, eb_workspace *workspace, const float *features,
                     size_t count, eb_result *result) {
    eb_error error = eb_check_call(model, workspace, count, model->feature_count);
    if (error != EB_SUCCESS) {
        return error;
    }
    uint8_t *memory = workspace->memory;
    eb_scoring scoring;
    scoring.inputs = model->picks != NULL ? pick_inputs(model, features, memory) : features;
    scoring.rows = (uint32_t *)(void *)(memory + model->rows_at);
    scoring.so_far = model->priors;
    scoring.scores = (int32_t *)(void *)memory;
    scoring.scratch = (float *)(void *)(memory + model->scratch_at);
    scoring.missing = 0;
    scoring.out_of_range = 0;

    score_block(model->blocks, model->column_count, &scoring);
    if (model->block_count > 1) {
        score_other_blocks(model, &scoring);
    }
    eb_decide(model, &scoring, result);
    return EB_SUCCESS;
}
