/* Sparse features: finds each among those that were kept, and adds its row of weights. */
#include "edgebayes/sparse.h"
#include "sparse_section.h"
#include "weight_sums.h"

#define ONE_BITS 0x3f800000u

EB_COLD int eb_sparse_is_sound(const eb_model *model, eb_section section) {
    const eb_sparse *sparse = (const eb_sparse *)section.data;
    if (section.length != sizeof *sparse + 4 * (model->feature_count - 1)) {
        return 0;
    }
    const uint32_t *numbers = eb_sparse_numbers(sparse);
    int sound = sparse->has_threshold <= 1 && sparse->threshold <= eb_bits_of(FLT_MAX);
    for (uint32_t i = 1; i + 1 < model->feature_count; i++) {
        sound &= numbers[i - 1] < numbers[i];
    }
    return sound;
}

int eb_is_sparse(const eb_model *model) {
    return model->feature_count != 0 && model->front_end_tag == EB_TAG_SPRS &&
           model->picks == NULL && model->blocks[0].tag == EB_TAG_WGHT &&
           model->blocks[0].count == model->feature_count;
}

static eb_error check_sparse(const eb_model *model) {
    if (model->feature_count == 0) {
        return EB_ERROR_NO_MODEL;
    }
    return eb_is_sparse(model) ? EB_SUCCESS : EB_ERROR_NO_FRONT_END;
}

/* The position of a number among `kept`, or `kept` if it is not there. */
EB_INLINE uint32_t position_of_number(const eb_sparse *sparse, uint32_t kept, uint32_t number) {
    const uint32_t *numbers = eb_sparse_numbers(sparse), *at = numbers;
    for (uint32_t left = kept; left > 1; left -= left / 2) {
        at += left / 2 & (0 - (uint32_t)(at[left / 2] <= number)); /* a branch would be a guess */
    }
    return kept != 0 && *at == number ? (uint32_t)(at - numbers) : kept;
}

EB_INLINE uint32_t input_bits(const eb_sparse *sparse, const float *values, size_t index) {
    const uint32_t bits = values != NULL ? ((const eb_word *)values)[index] : ONE_BITS;
    if (!sparse->has_threshold || !eb_is_finite(bits)) {
        return bits;
    }
    return bits > sparse->threshold && bits < EB_SIGN_BIT ? ONE_BITS : 0;
}

/* `are_positions` is a constant. */
EB_INLINE eb_error classify_entries(const eb_model *model, eb_workspace *workspace,
                                    const uint32_t *numbers, int are_positions, const float *values,
                                    size_t count, eb_result *result) {
    eb_error error = check_sparse(model);
    if (error != EB_SUCCESS || workspace->size < model->workspace_bytes) {
        return error != EB_SUCCESS ? error : EB_ERROR_MEMORY;
    }
    const eb_sparse *sparse = (const eb_sparse *)model->front_end;
    const eb_table *table = (const eb_table *)model->blocks[0].section;
    const uint16_t *costs = (const uint16_t *)(const void *)(table + 1);
    const uint32_t kept = model->feature_count - 1, columns = model->column_count;
    const size_t costs_per_row = table->stride / 2;
    float *sums = (float *)(void *)(workspace->memory + model->scratch_at);
    eb_scoring scoring;
    scoring.so_far = model->priors;
    scoring.scores = (int32_t *)(void *)workspace->memory;
    scoring.missing = 0;
    scoring.out_of_range = 0;

    eb_clear_sums(sums, columns);
    for (size_t i = 0; i < count; i++) {
        const uint32_t at =
            are_positions ? numbers[i] : position_of_number(sparse, kept, numbers[i]);
        if (at != kept) {
            eb_add_to_sums(&scoring, sums, columns, costs + at * costs_per_row,
                           input_bits(sparse, values, i));
        }
    }
    eb_add_to_sums(&scoring, sums, columns, costs + kept * costs_per_row, ONE_BITS);
    eb_score_sums(table, sums, columns, &scoring);
    eb_decide(model, &scoring, result);
    return EB_SUCCESS;
}

eb_error eb_classify_sparse(const eb_model *model, eb_workspace *workspace, const uint32_t *numbers,
                            const float *values, size_t count, eb_result *result) {
    return classify_entries(model, workspace, numbers, 0, values, count, result);
}

eb_error eb_classify_kept(const eb_model *model, eb_workspace *workspace, const uint32_t *positions,
                          const float *values, size_t count, eb_result *result) {
    return classify_entries(model, workspace, positions, 1, values, count, result);
}

eb_error eb_sparse_row(const eb_model *model, const uint32_t *numbers, const float *values,
                       size_t count, float *row, size_t row_count) {
    eb_error error = check_sparse(model);
    if (error != EB_SUCCESS || row_count != model->feature_count) {
        return error != EB_SUCCESS ? error : EB_ERROR_COUNT;
    }
    const eb_sparse *sparse = (const eb_sparse *)model->front_end;
    const uint32_t kept = model->feature_count - 1;
    volatile eb_word *words = (volatile eb_word *)row; /* volatile keeps memset out of the link */
    for (uint32_t i = 0; i < kept; i++) {
        words[i] = 0;
    }
    for (size_t i = 0; i < count; i++) {
        words[position_of_number(sparse, kept, numbers[i])] = input_bits(sparse, values, i);
    }
    words[kept] = ONE_BITS;
    return EB_SUCCESS;
}

uint32_t eb_sparse_number(const eb_model *model, int32_t feature) {
    const int exists = eb_is_sparse(model) && (uint32_t)feature < model->feature_count - 1;
    return exists ? eb_sparse_numbers((const eb_sparse *)model->front_end)[feature] : UINT32_MAX;
}
