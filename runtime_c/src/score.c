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

static const float *pick_inputs(const eb_model *model, const float *features, uint8_t *memory) {
    float *inputs = (float *)(void *)(memory + model->inputs_at);
    const uint16_t *picks = model->picks;
    for (uint32_t i = 0, count = model->input_count; i < count; i++) {
        inputs[i] = features[picks[i]];
    }
    return inputs;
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
    scoring.missing = 0;
    scoring.out_of_range = 0;

    const eb_block *block = model->blocks;
    for (uint32_t left = model->block_count;; block++) {
        if (block->tag == EB_TAG_GRID) {
            eb_score_grid((const eb_grid *)block->section, &scoring);
        }
#if !defined(EB_WITHOUT_GAUS)
        else {
            scoring.scratch = (float *)(void *)(memory + model->scratch_at);
            eb_score_gaussian((const eb_gaussian *)block->section, model->column_count, &scoring);
        }
#endif
        if (--left == 0) {
            break;
        }
        scoring.inputs += block->count;
        scoring.rows += block->count;
        scoring.so_far = scoring.scores;
    }
    eb_decide(model, &scoring, result);
    return EB_SUCCESS;
}
