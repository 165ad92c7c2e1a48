/* From scores to a label, probabilities and a status, in integer arithmetic. */
#include "score.h"
#include "vector/vector.h"

#define FULL_WEIGHT (1u << 22) /* of the best column; EB_MAX_COLUMNS of them fit in 32 bits */
#define SMALLEST_BITS 92u      /* a column this far behind has probability 0 */

/* FULL_WEIGHT * 2^-f for the fraction f of a gap, which is counted in 1 / EB_ONE_BIT bits.
 * A cubic that is exact at both ends, and within 0.012% between. */
#define WEIGHT_MANTISSA(f) (FULL_WEIGHT - ((45306u - ((15090u - (2552u * (f) >> 16)) * (f) >> 16)) * (f) >> 10))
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

/* The first of the highest, in any span of columns. */
EB_OUTLINE const int32_t *best_of(const int32_t *scores, const int32_t *end) {
    const int32_t *best = scores;
    while (++scores != end) {
        best = *scores > *best ? scores : best;
    }
    return best;
}

/* FULL_WEIGHT * 2^(halvings - gap), where the column is `behind` the best by at least halvings. */
EB_INLINE uint32_t column_weight(const eb_model *model, uint32_t behind, uint32_t halvings) {
    uint32_t gap = behind * model->score_scale;
    uint32_t shift = (gap >> 24) - halvings;
    int counts = behind < model->negligible_gap * (SMALLEST_BITS / EB_NEGLIGIBLE_BITS) && shift < 32;
    return counts ? WEIGHT_MANTISSA(FRACTION(gap)) >> shift : 0;
}

EB_OUTLINE uint32_t class_weight(const eb_model *model, const int32_t *scores, uint32_t index,
                                 int32_t best, uint32_t halvings) {
    uint32_t weight = 0;
    for (uint32_t i = model->first_column[index]; i < model->first_column[index + 1]; i++) {
        weight += column_weight(model, (uint32_t)(best - scores[i]), halvings);
    }
    return weight;
}

/* weight / total * 2^-halvings */
EB_INLINE float share(uint32_t weight, uint32_t total, uint32_t halvings) {
    for (; EB_UNLIKELY(weight >> 24); weight >>= 1) {
        halvings--;
    }
    for (; EB_UNLIKELY(total >> 24); total >>= 1) {
        halvings++;
    }
    return eb_float_of(eb_quotient_bits(weight, total) - (halvings << 23));
}

EB_INLINE const int32_t *best_of_class(const eb_model *model, const int32_t *scores,
                                       uint32_t index) {
    return best_of(scores + model->first_column[index], scores + model->first_column[index + 1]);
}

/* Weighs the class's columns against its own best one, so that small probabilities stay precise. */
EB_OUTLINE float class_probability(const eb_model *model, const int32_t *scores, uint32_t index,
                                   int32_t best, uint32_t total) {
    uint32_t behind = (uint32_t)(best - *best_of_class(model, scores, index));
    uint32_t halvings = behind * model->score_scale >> 24;
    uint32_t weight = class_weight(model, scores, index, best, halvings);
    return weight == 0 ? 0.0f : share(weight, total, halvings);
}

/* With regimes the winner is the class whose columns weigh most together. */
EB_OUTLINE const int32_t *decide_among_regimes(const eb_model *model, const int32_t *scores,
                                               const int32_t *best, uint32_t total,
                                               eb_result *result) {
    uint32_t winner = 0;
    while (scores + model->first_column[winner + 1] <= best) {
        winner++;
    }
    uint32_t heaviest = class_weight(model, scores, winner, *best, 0);
    for (uint32_t i = 0; heaviest <= total / 2 && i < model->class_count; i++) {
        uint32_t weight = class_weight(model, scores, i, *best, 0);
        if (weight > heaviest || (weight == heaviest && i < winner)) {
            heaviest = weight;
            winner = i;
        }
    }
    result->class_index = (int32_t)winner;
    result->probability = class_probability(model, scores, winner, *best, total);
    return best_of_class(model, scores, winner);
}

void eb_decide(const eb_model *model, const eb_scoring *scoring, eb_result *result) {
    const int32_t *scores = scoring->scores;
    const int32_t *end = scores + model->column_count;
    result->missing = (uint16_t)scoring->missing;
    if (EB_LANES > 1) {
        eb_store_words(scoring->scores + model->column_count, eb_usplat((uint32_t)EB_LOWEST_SCORE));
    }
    if (EB_UNLIKELY(scoring->missing == model->input_count)) {
        for (uint32_t i = 0; i < model->column_count; i++) {
            scoring->scores[i] = model->priors[i];
        }
        result->label = "";
        result->class_index = -1;
        result->probability = 0.0f;
        result->status = EB_BAD_INPUT;
        result->reason = EB_REASON_ALL_MISSING;
        return;
    }

    const int32_t top = highest(scores, end);
    const uint32_t total = total_weight(model, scores, end, top);
    const int32_t *best = scores;
    while (*best != top) {
        best++;
    }
    if (model->column_count == model->class_count) {
        result->class_index = (int32_t)(best - scores);
        result->probability = share(FULL_WEIGHT, total, 0);
    } else {
        best = decide_among_regimes(model, scores, best, total, result);
    }
    result->label = eb_name_at(model->class_names, result->class_index);
    result->status = EB_OK;
    result->reason = EB_REASON_NONE;
    if (EB_UNLIKELY(scoring->out_of_range != 0 || *best < model->limits[best - scores])) {
        result->status = EB_UNFAMILIAR;
        result->reason = scoring->out_of_range != 0 ? EB_REASON_OUT_OF_RANGE : EB_REASON_POOR_FIT;
    }
}

eb_error eb_probabilities(const eb_model *model, const eb_workspace *workspace,
                          float *probabilities, size_t count) {
    eb_error error = eb_check_call(model, workspace, count, model->class_count);
    if (error != EB_SUCCESS) {
        return error;
    }
    const int32_t *scores = eb_scores(workspace);
    const int32_t *end = scores + model->column_count;
    int32_t best = highest(scores, end);
    uint32_t total = total_weight(model, scores, end, best);
    for (uint32_t i = 0; i < model->class_count; i++) {
        probabilities[i] = class_probability(model, scores, i, best, total);
    }
    return EB_SUCCESS;
}
