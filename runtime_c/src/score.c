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

EB_INLINE const float *pick_inputs(const eb_model *model, const float *features, uint8_t *memory) {
    eb_word *to = (eb_word *)(void *)(memory + model->inputs_at);
    const eb_word *from = (const eb_word *)features, *end = to + model->input_count;
    const uint16_t *picks = model->picks;
    for (const eb_word *odd = to + model->input_count % 4; to != odd;) {
        *to++ = from[*picks++];
    }
    for (; to != end; to += 4, picks += 4) {
        const uint32_t four[4] = {from[picks[0]], from[picks[1]], from[picks[2]], from[picks[3]]};
        to[0] = four[0], to[1] = four[1], to[2] = four[2], to[3] = four[3];
    }
    float *inputs = (float *)(void *)(memory + model->inputs_at);
#if !defined(EB_WITHOUT_XFRM)
    if (model->transform_count != 0) {
        eb_transform_inputs(model, inputs);
    }
#endif
    return inputs;
}

/* The third letter tells the blocks' tags apart, and takes fewer instructions to compare. */
#define IS_KIND(block, kind) ((uint8_t)((block)->tag >> 16) == (uint8_t)(EB_TAG_##kind >> 16))

EB_INLINE void score_block(const eb_block *block, uint32_t columns, eb_scoring *scoring) {
    const eb_table *table = (const eb_table *)block->section;
    (void)table, (void)columns;
#if !defined(EB_WITHOUT_EDGE)
    if (IS_KIND(block, EDGE)) {
        eb_score_edges(table, scoring);
        return;
    }
#endif
#if !defined(EB_WITHOUT_GRID)
    if (IS_KIND(block, GRID)) {
        eb_score_grid(table, scoring);
        return;
    }
#endif
#if !defined(EB_WITHOUT_GAUS)
    if (IS_KIND(block, GAUS)) {
        eb_score_gaussian((const eb_gaussian *)block->section, columns, scoring);
        return;
    }
#endif
#if !defined(EB_WITHOUT_BERN)
    if (IS_KIND(block, BERN)) {
        eb_score_bernoulli(table, scoring);
        return;
    }
#endif
#if !defined(EB_WITHOUT_WGHT)
    if (IS_KIND(block, WGHT)) {
        eb_score_weights(table, columns, scoring);
        return;
    }
#endif
}

EB_OUTLINE void score_blocks(const eb_model *model, eb_scoring *scoring) {
    if (model->picks != NULL) {
        scoring->inputs = pick_inputs(model, scoring->inputs, (uint8_t *)scoring->scores);
    }
    const eb_block *end = model->blocks + model->block_count;
    for (const eb_block *block = model->blocks; block != end; block++) {
        score_block(block, model->column_count, scoring);
        scoring->inputs += block->count;
        scoring->rows += block->count;
        scoring->so_far = scoring->scores;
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
    scoring.inputs = features;
    scoring.rows = (uint32_t *)(void *)(memory + model->rows_at);
    scoring.so_far = model->priors;
    scoring.scores = (int32_t *)(void *)memory;
    scoring.scratch = (float *)(void *)(memory + model->scratch_at);
    scoring.missing = 0;
    scoring.out_of_range = 0;

    if (model->picks == NULL && model->block_count == 1) {
        score_block(model->blocks, model->column_count, &scoring);
    } else {
        score_blocks(model, &scoring);
    }
    eb_decide(model, &scoring, result);
    return EB_SUCCESS;
}
