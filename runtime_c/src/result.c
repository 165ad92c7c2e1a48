/* From scores to a label, probabilities and a status, in integer arithmetic. */
#include "score.h"
#include "vector/vector.h"

#define FULL_WEIGHT (1u << 22) /* of the best class; EB_MAX_COLUMNS of them fit in 32 bits */
#define SMALLEST_BITS 92u      /* a class this far behind has probability 0 */

/* FULL_WEIGHT * 2^-f for the fraction f of a gap, which is counted in 1 / EB_ONE_BIT bits.
 * A cubic that is exact at both ends, and within 0.012% between. */
#define WEIGHT_MANTISSA(f)                                                                         \
    (FULL_WEIGHT - ((45306u - ((15090u - (2552u * (f) >> 16)) * (f) >> 16)) * (f) >> 10))
#define FRACTION(gap) ((gap) >> 8 & 0xffffu)

/* The scores are padded to whole vectors with ones that weigh nothing. */
EB_INLINE uint32_t total_weight(const eb_model *model, const int32_t *scores, const int32_t *end,
                                int32_t best) {
    const eb_uvec negligible = eb_usplat(model->negligible_gap);
    const eb_uvec scale = eb_usplat(model->score_scale);
    eb_uvec total = eb_usplat(0);
    do {
        eb_uvec behind = (uint32_t)best - eb_load_words(scores);
        if (EB_LANES > 1 || eb_lanes_min(behind) < eb_lanes_min(negligible)) {
            EB_KEEP_BRANCH();
            eb_uvec gap = eb_min_signed(behind, negligible) * scale;
            total += eb_shift_right(WEIGHT_MANTISSA(FRACTION(gap)), gap >> 24);
        }
    } while ((scores += EB_LANES) < end);
    return eb_lanes_sum(total);
}

EB_INLINE int32_t highest(const int32_t *scores, const int32_t *end) {
    eb_uvec best = eb_load_words(scores);
    while ((scores += EB_LANES) < end) {
        best = eb_max_signed(best, eb_load_words(scores));
    }
    return eb_lanes_max(best);
}

/* weight / total * 2^-halvings, for a weight of at most FULL_WEIGHT. */
EB_INLINE float share(uint32_t weight, uint32_t total, uint32_t halvings) {
    for (; EB_UNLIKELY(total >> 24); total >>= 1) {
        halvings++;
    }
    return eb_float_of(eb_quotient_bits(weight, total) - (halvings << 23));
}

EB_INLINE int32_t *class_scores_in(const eb_model *model, uint8_t *memory) {
    return (int32_t *)(void *)(memory + model->class_scores_at);
}

/* A class scores as its best regime does. Unlike a sum, that is the same at any temperature. */
EB_INLINE void combine_regimes(const eb_model *model, const int32_t *scores,
                               int32_t *class_scores) {
    const int32_t *column = scores;
    for (uint32_t i = 0, classes = model->class_count; i < classes; i++) {
        int32_t best = *column++;
        for (const int32_t *end = scores + model->first_column[i + 1]; column != end; column++) {
            best = *column > best ? *column : best;
        }
        class_scores[i] = best;
    }
}

EB_INLINE size_t first_equal_to(int32_t score, const int32_t *scores, size_t from) {
    const int32_t *at = scores + from;
    while (*at != score) {
        at++;
    }
    return (size_t)(at - scores);
}

/* Closes the last vector of class scores with ones that weigh nothing. Returns their end. */
EB_INLINE const int32_t *padded(const eb_model *model, int32_t *class_scores) {
    int32_t *end = class_scores + model->class_count;
    if (EB_LANES > 1) {
        eb_store_words(end, eb_usplat((uint32_t)EB_LOWEST_SCORE));
    }
    return end;
}

EB_OUTLINE void name_best(const eb_model *model, const eb_scoring *scoring, eb_result *result,
                          int32_t *class_scores) {
    const int32_t *scores = scoring->scores, *end = padded(model, class_scores);
    const int32_t top = highest(class_scores, end);
    size_t best = first_equal_to(top, class_scores, 0);
    result->class_index = (int32_t)best;
    result->label = (const char *)model->class_names + model->class_names[best];
    result->probability = share(FULL_WEIGHT, total_weight(model, class_scores, end, top), 0);
    result->status = EB_OK;
    result->reason = EB_REASON_NONE;
    if (class_scores != scores) {
        best = first_equal_to(top, scores, model->first_column[best]);
    }
    if (EB_UNLIKELY(scoring->out_of_range != 0 || top < model->limits[best])) {
        result->status = EB_UNFAMILIAR;
        result->reason = scoring->out_of_range != 0 ? EB_REASON_OUT_OF_RANGE : EB_REASON_POOR_FIT;
    }
}

/* With regimes, or with no term at all. */
EB_OUTLINE void decide_with_care(const eb_model *model, const eb_scoring *scoring,
                                 eb_result *result) {
    int32_t *scores = scoring->scores;
    int32_t *class_scores = class_scores_in(model, (uint8_t *)scores);
    const int has_no_term = scoring->missing == model->input_count;
    for (uint32_t i = 0; EB_UNLIKELY(has_no_term) && i < model->column_count; i++) {
        scores[i] = model->priors[i];
    }
    if (class_scores != scores) {
        combine_regimes(model, scores, class_scores);
    }
    if (!has_no_term) {
        name_best(model, scoring, result, class_scores);
        return;
    }
    padded(model, class_scores);
    result->label = "";
    result->class_index = -1;
    result->probability = 0.0f;
    result->status = EB_BAD_INPUT;
    result->reason = EB_REASON_ALL_MISSING;
}

void eb_decide(const eb_model *model, const eb_scoring *scoring, eb_result *result) {
    result->missing = (uint16_t)scoring->missing;
    if (scoring->missing == model->input_count || model->class_scores_at != 0) {
        decide_with_care(model, scoring, result);
    } else {
        name_best(model, scoring, result, scoring->scores);
    }
}

eb_error eb_probabilities(const eb_model *model, const eb_workspace *workspace,
                          float *probabilities, size_t count) {
    eb_error error = eb_check_call(model, workspace, count, model->class_count);
    if (error != EB_SUCCESS) {
        return error;
    }
    const int32_t *scores = class_scores_in(model, workspace->memory);
    const int32_t top = highest(scores, scores + count);
    const uint32_t total = total_weight(model, scores, scores + count, top);
    const uint32_t too_far = model->negligible_gap * (SMALLEST_BITS / EB_NEGLIGIBLE_BITS);
    for (size_t i = 0; i < count; i++) {
        uint32_t behind = (uint32_t)top - (uint32_t)scores[i];
        uint32_t gap = behind * model->score_scale;
        probabilities[i] =
            behind < too_far ? share(WEIGHT_MANTISSA(FRACTION(gap)), total, gap >> 24) : 0.0f;
    }
    return EB_SUCCESS;
}
