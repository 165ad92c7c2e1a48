/* Gaussian likelihoods in float32. Define EB_TABLES_ONLY to leave them out. */
#include "score.h"
#include "sections.h"
#include "vector/vector.h"

int eb_gaussian_is_sound(const eb_model *model, eb_section section) {
    const eb_gaussian *gaussian = (const eb_gaussian *)section.data;
    uint32_t per_column = 3 * eb_round_up(gaussian->count, 4) + 1;
    return section.length == sizeof *gaussian + 4 * per_column * model->column_count;
}

EB_INLINE void add_square(eb_sum *sum, int part, eb_vec value, eb_vec mean, eb_vec scale) {
    eb_vec distance = eb_mul(eb_sub(value, mean), scale);
    sum->part[part] = eb_mul_add(sum->part[part], distance, distance);
}

/* The sum of ((value - mean) * scale)^2 over a multiple of four terms. */
EB_INLINE float squared_distance(const float *values, const float **means, const float **scales,
                                 uint32_t count) {
    const float *end = values + count;
    eb_sum sum = eb_sum_zero();
    for (const float *last = end - count % (2 * EB_QUAD); values != last;) {
        EB_UNROLL
        for (int quad = 0; quad < 2; quad++) {
            eb_vec value[4], mean[4], scale[4];
            eb_load_quad(&values, value, 0);
            eb_load_quad(means, mean, 1);
            eb_load_quad(scales, scale, 2);
            EB_UNROLL
            for (int i = 0; i < 4; i++) {
                add_square(&sum, i % EB_SUM_VECTORS, value[i], mean[i], scale[i]);
            }
        }
    }
    while (values != end) {
        EB_UNROLL
        for (int i = 0; i < EB_SUM_VECTORS; i++) {
            add_square(&sum, i, eb_load(values), eb_load(*means), eb_load(*scales));
            values += EB_LANES, *means += EB_LANES, *scales += EB_LANES;
        }
    }
    return eb_sum_total(sum);
}

/* Copies the inputs to the scratch, padded with zeros, and lists those that are missing. */
EB_OUTLINE uint32_t stage_inputs(const eb_scoring *scoring, uint32_t count) {
    uint32_t missing = 0;
    for (uint32_t i = 0; i < eb_round_up(count, 4); i++) {
        scoring->scratch[i] = i < count ? scoring->inputs[i] : 0.0f;
        if (!eb_is_finite(eb_bits_of(scoring->scratch[i]))) {
            scoring->rows[missing++] = i;
        }
    }
    return missing;
}

/* Puts each missing value on the column's mean. Returns the normaliser of the other terms. */
EB_OUTLINE float drop_missing(const eb_scoring *scoring, uint32_t missing, const float *means,
                              const float *normalisers, float normaliser) {
    for (uint32_t i = 0; i < missing; i++) {
        uint32_t input = scoring->rows[i];
        scoring->scratch[input] = means[input];
        normaliser -= normalisers[input];
    }
    return normaliser;
}

/* Truncates. Negative costs give 0; NaN, whose sign differs between cores, gives the most. */
EB_INLINE int32_t whole_cost(float cost) {
    const float most = (float)EB_MAX_FLOAT_COST;
    if (EB_UNLIKELY(eb_bits_of(cost) >= eb_bits_of(most))) {
        return cost <= 0.0f ? 0 : EB_MAX_FLOAT_COST;
    }
    return (int32_t)cost;
}

void eb_score_gaussian(const eb_gaussian *gaussian, uint32_t columns, eb_scoring *scoring) {
    const uint32_t padded = eb_round_up(gaussian->count, 4);
    const size_t terms = (size_t)padded * columns;
    const float *means = (const float *)(const void *)(gaussian + 1);
    const float *scales = means + terms;
    const float *normalisers = means + 3 * terms;
    const float *values = scoring->inputs;
    float *costs = scoring->scratch + padded;
    float least = FLT_MAX;
    uint32_t missing = 0;

    if (padded != gaussian->count) {
        missing = stage_inputs(scoring, gaussian->count);
        values = scoring->scratch;
    }
    for (uint32_t column = 0; column < columns;) {
        float cost = normalisers[column];
        if (EB_UNLIKELY(missing != 0)) {
            cost = drop_missing(scoring, missing, means, scales + terms, cost);
        }
        cost += squared_distance(values, &means, &scales, padded);
        /* A missing value spoils the first column's sum, so complete rows need no search. */
        if (EB_UNLIKELY(!eb_is_finite(eb_bits_of(cost))) && values != scoring->scratch) {
            missing = stage_inputs(scoring, gaussian->count);
            values = scoring->scratch;
            means -= padded, scales -= padded;
            continue;
        }
        least = cost < least ? cost : least;
        costs[column++] = cost;
    }

    /* Saturating the common part apart keeps the columns in order however far the input is. */
    const int32_t common = whole_cost(least);
    const int32_t *so_far = scoring->so_far;
    int32_t *scores = scoring->scores;
    for (uint32_t column = 0; column < columns; column++) {
        scores[column] = so_far[column] - common - whole_cost(costs[column] - least);
    }
    scoring->missing += missing;
}
