/* From scores to a label, probabilities and a status, in integer arithmetic. */
#include "score.h"

#define FULL_WEIGHT (1u << 22) /* of the best column; EB_MAX_COLUMNS of them fit in 32 bits */
#define SMALLEST_BITS 92u      /* a column this far behind has probability 0 */

/* FULL_WEIGHT * 2^-f for the fraction f of a gap, which is counted in 1 / EB_ONE_BIT bits. */
EB_INLINE uint32_t weight_mantissa(uint32_t gap) {
    static const uint32_t at_64ths[65] = {
4194304, 4149123, 4104429, 4060216, 4016479, 3973214, 3930414, 3888076, 3846194, 3804763, 3763778, 3723234, 3683128, 3643453, 3604206, 3565381, 3526975, 3488983, 3451399, 3414221, 3377443, 3341061, 3305071, 3269469, 3234251, 3199411, 3164947, 3130854, 3097129, 3063767, 3030764, 2998116, 2965821, 2933873, 2902269, 2871006, 2840080, 2809486, 2779223, 2749285, 2719670, 2690373, 2661393, 2632724, 2604365, 2576310, 2548558, 2521105, 2493948, 2467083, 2440508, 2414219, 2388213, 2362487, 2337038, 2311864, 2286960, 2262325, 2237956, 2213848, 2190001, 2166410, 2143074, 2119988, 2097152};
    const uint32_t *pair = at_64ths + ((gap >> 18) & 63);
    return pair[0] - (((pair[0] - pair[1]) * ((gap >> 2) & 0xffff)) >> 16);
}

EB_INLINE uint32_t total_weight(const eb_model *model, const int32_t *scores, const int32_t *end,
                                int32_t best) {
    const uint32_t negligible = model->negligible_gap;
    uint32_t total = 0;
    do {
        uint32_t behind = (uint32_t)(best - *scores);
        if (behind < negligible) {
            uint32_t gap = behind * model->score_scale;
            total += weight_mantissa(gap) >> (gap >> 24);
        }
    } while (++scores != end);
    return total;
}

/* The first of the highest. */
EB_INLINE const int32_t *best_of(const int32_t *scores, const int32_t *end) {
    const int32_t *best = scores;
    for (int32_t highest = *scores; ++scores != end;) {
        if (*scores > highest) {
            highest = *scores;
            best = scores;
        }
    }
    return best;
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

/* Weighs the class's columns against its own best one, so that small probabilities stay precise. */
EB_OUTLINE float class_probability(const eb_model *model, const int32_t *scores, uint32_t index,
                                   int32_t best, uint32_t total) {
    const int32_t *column = scores + model->first_column[index];
    const int32_t *end = scores + model->first_column[index + 1];
    const uint32_t too_far = model->negligible_gap * (SMALLEST_BITS / EB_NEGLIGIBLE_BITS);
    uint32_t halvings = (uint32_t)(best - *best_of(column, end)) * model->score_scale >> 24;
    uint32_t weight = 0;
    for (; column != end; column++) {
        uint32_t behind = (uint32_t)(best - *column);
        uint32_t gap = behind * model->score_scale;
        if (behind < too_far && (gap >> 24) - halvings < 32) {
            weight += weight_mantissa(gap) >> ((gap >> 24) - halvings);
        }
    }
    return weight == 0 ? 0.0f : share(weight, total, halvings);
}

/* With regimes the winner is the class whose columns weigh most together. */
EB_OUTLINE const int32_t *decide_among_regimes(const eb_model *model, const int32_t *scores,
                                               int32_t best, eb_result *result) {
    const uint16_t *first = model->first_column;
    uint32_t total = 0;
    uint32_t heaviest = 0;
    uint32_t winner = 0;
    for (uint32_t i = 0; i < model->class_count; i++) {
        uint32_t weight = total_weight(model, scores + first[i], scores + first[i + 1], best);
        total += weight;
        if (weight > heaviest) {
            heaviest = weight;
            winner = i;
        }
    }
    result->class_index = (int32_t)winner;
    result->probability = class_probability(model, scores, winner, best, total);
    return best_of(scores + first[winner], scores + first[winner + 1]);
}

void eb_decide(const eb_model *model, const eb_scoring *scoring, eb_result *result) {
    const int32_t *scores = scoring->scores;
    const int32_t *end = scores + model->column_count;
    result->missing = (uint16_t)scoring->missing;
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

    const int32_t *best = best_of(scores, end);
    if (model->column_count == model->class_count) {
        result->class_index = (int32_t)(best - scores);
        result->probability = share(FULL_WEIGHT, total_weight(model, scores, end, *best), 0);
    } else {
        best = decide_among_regimes(model, scores, *best, result);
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
    int32_t best = *best_of(scores, end);
    uint32_t total = total_weight(model, scores, end, best);
    for (uint32_t i = 0; i < model->class_count; i++) {
        probabilities[i] = class_probability(model, scores, i, best, total);
    }
    return EB_SUCCESS;
}
