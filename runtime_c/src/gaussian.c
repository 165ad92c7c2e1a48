/* Gaussian likelihoods in float32. */
#include "score.h"
#include "sections.h"
#include "vector/vector.h"

/* 2^127: four of them overflow to the most that a cost can be. */
#define PADDING_COST 1.7014118e38f

EB_COLD int eb_gaussian_is_sound(const eb_model *model, eb_section section) {
    const eb_gaussian *gaussian = (const eb_gaussian *)section.data;
    uint32_t per_column = EB_SUM_LANES + 3 * eb_round_up(gaussian->count, 4);
    return section.length == sizeof *gaussian + 4 * per_column * model->column_count;
}

/* Each column's cost is kept as EB_SUM_LANES partial sums while runs of inputs are added to it. */
typedef struct {
    const float *so_far; /* the blob's starting sums, then `sums` */
    float *sums;
    const float *sums_end;
    size_t stride; /* floats from one column's means and scales to the next's */
} gaussian_pass;

EB_INLINE gaussian_pass start_pass(const eb_gaussian *gaussian, size_t columns, float *sums,
                                   size_t at) {
    const float *so_far = at == 0 ? (const float *)(const void *)(gaussian + 1) : sums;
    gaussian_pass pass = {so_far, sums, sums + EB_SUM_LANES * columns,
                          (size_t)2 * eb_round_up(gaussian->count, 4)};
    return pass;
}

EB_INLINE const float *parameters_of(const eb_gaussian *gaussian, size_t columns) {
    return (const float *)(const void *)(gaussian + 1) + EB_SUM_LANES * columns;
}

EB_INLINE eb_vec add_square(eb_vec sum, eb_vec value, eb_vec mean, eb_vec scale) {
    eb_vec distance = eb_mul(eb_sub(value, mean), scale);
    return eb_mul_add(sum, distance, distance);
}

/* Means and scales alternate in fours: whole vectors on a wide core, whole quads on a narrow. */
EB_INLINE void add_quad(eb_vec sum[4], const eb_vec value[4], const float **parameters) {
    eb_vec loaded[8];
    eb_load_quad(parameters, loaded, 1);
    eb_load_quad(parameters, loaded + 4, 2);
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        const int mean = EB_LANES == 1 ? i : 2 * i;
        sum[i % EB_SUM_VECTORS] = add_square(sum[i % EB_SUM_VECTORS], value[i], loaded[mean],
                                             loaded[mean + EB_SUM_VECTORS]);
    }
    eb_settle(sum);
}

EB_INLINE eb_vec sum_of_four(const eb_vec v[4]) {
    return eb_add(eb_add(v[0], v[1]), eb_add(v[2], v[3]));
}

/* Adds two quads of inputs, or just four, from registers to every column; unless one is
 * missing. */
EB_INLINE int add_run(const gaussian_pass *pass, const float *inputs, const float *parameters,
                      int is_long) {
    eb_vec value[8];
    eb_vec probe;
    if (is_long) {
        eb_load_quad(&inputs, value, EB_LANES == 1 ? 1 : 0);
        eb_load_quad(&inputs, value + 4, 3);
        probe = eb_add(sum_of_four(value), sum_of_four(value + 4));
    } else if (EB_LANES == 1) {
        eb_load_quad(&inputs, value, 3);
        probe = sum_of_four(value);
    } else {
        probe = value[0] = eb_load(inputs);
    }
    if (EB_UNLIKELY(eb_lanes_max(eb_as_bits(probe) & ~EB_SIGN_BIT) >= (int32_t)EB_EXPONENT_BITS)) {
        return 0;
    }
    const float *from = pass->so_far;
    const size_t skip = pass->stride - (is_long ? 4 * EB_QUAD : EB_LANES == 1 ? 8 : 0);
    float *to = pass->sums;
    do {
        eb_vec sum[4];
        eb_load_sum(&from, sum);
        if (is_long) {
            add_quad(sum, value, &parameters);
            add_quad(sum, value + 4, &parameters);
        } else if (EB_LANES == 1) {
            add_quad(sum, value, &parameters);
        } else {
            sum[0] = add_square(sum[0], value[0], eb_load_aligned(parameters),
                                eb_load_aligned(parameters + 4));
        }
        eb_store_sum(&to, sum);
        parameters += skip;
        EB_KEEP_POINTER(from); /* or GCC spends an instruction on a shared index */
        EB_KEEP_POINTER(to);
    } while (to != pass->sums_end);
    return 1;
}

/* One vector of a four, of which any input may be missing, or past the last. */
EB_INLINE void add_lanes_with_care(const gaussian_pass *pass, eb_uvec bits, eb_uvec is_missing,
                                   eb_uvec is_present, const float *term, const float *normaliser,
                                   size_t lane) {
    const float *from = pass->so_far + lane;
    for (float *to = pass->sums + lane; to < pass->sums_end; to += 4, from += 4) {
        const eb_vec distance =
            eb_mul(eb_sub(eb_as_floats(bits), eb_load_aligned(term)), eb_load_aligned(term + 4));
        const eb_uvec square = eb_as_bits(eb_mul(distance, distance));
        const eb_uvec refund = eb_load_words(normaliser) ^ EB_SIGN_BIT;
        const eb_vec change = eb_as_floats((square & is_present) | (refund & is_missing));
        eb_store_aligned(to, eb_add(eb_load_aligned(from), change));
        term += pass->stride, normaliser += pass->stride / 2;
    }
}

EB_OUTLINE void add_with_care(const eb_gaussian *gaussian, size_t columns, eb_scoring *scoring,
                              size_t at) {
    const gaussian_pass pass = start_pass(gaussian, columns, scoring->scratch, at);
    const float *parameters = parameters_of(gaussian, columns) + 2 * at;
    const float *normalisers = parameters_of(gaussian, columns) + pass.stride * columns + at;
    const uint32_t all[EB_SUM_LANES] = {~0u, ~0u, ~0u, ~0u};
    const size_t count = gaussian->count - at;
    for (size_t lane = 0; lane < EB_SUM_LANES; lane += EB_LANES) {
        eb_uvec bits = eb_usplat(0), is_input = eb_usplat(0);
        if (lane < count) {
            bits = eb_load_few(scoring->inputs + at + lane, count - lane);
            is_input = eb_load_few(all, count - lane);
        }
        const eb_uvec is_missing = eb_is_missing(bits);
        scoring->missing -= eb_lanes_sum(is_missing);
        add_lanes_with_care(&pass, bits, is_missing, is_input & ~is_missing, parameters + lane,
                            normalisers + lane, lane);
    }
}

/* As bits, which sort as the costs do. Rounding can leave a sum just below zero, and the sign of a
 * NaN differs between cores, so the sign goes. */
EB_INLINE eb_uvec total_costs(const float **sums) {
    eb_vec v[4];
    eb_load_quad(sums, v, 0);
    eb_vec totals = eb_pair_add(eb_pair_add(v[0], v[1]), eb_pair_add(v[2], v[3]));
    return eb_min_signed(eb_as_bits(totals) & ~EB_SIGN_BIT, eb_usplat(eb_bits_of(FLT_MAX)));
}

EB_INLINE eb_uvec whole_costs(eb_vec costs) {
    eb_uvec most = eb_usplat(eb_bits_of((float)EB_MAX_FLOAT_COST));
    return eb_truncate(eb_as_floats(eb_min_signed(eb_as_bits(costs), most)));
}

/* Saturating the part that all columns share apart keeps them in order, however far the input. */
EB_INLINE void subtract_costs(const eb_scoring *scoring, float *sums, size_t columns) {
    const float *from = sums;
    eb_uvec lowest = eb_usplat(eb_bits_of(FLT_MAX));
    size_t column = 0;
    do {
        eb_uvec costs = total_costs(&from);
        eb_store_aligned(sums + column, eb_as_floats(costs));
        lowest = eb_min_signed(lowest, costs);
    } while ((column += EB_LANES) < columns);

    const eb_vec least = eb_as_floats(eb_usplat((uint32_t)eb_lanes_min(lowest)));
    const eb_uvec shared = whole_costs(least);
    const int32_t *so_far = scoring->so_far;
    int32_t *scores = scoring->scores;
    column = 0;
    do {
        eb_uvec own = whole_costs(eb_sub(eb_load_aligned(sums + column), least));
        eb_store_words(scores + column, eb_load_words(so_far + column) - shared - own);
    } while ((column += EB_LANES) < columns);
}

/* The inputs from `at` on, where whole runs have ended or met a missing value. */
EB_OUTLINE void add_rest(const eb_gaussian *gaussian, size_t columns, eb_scoring *scoring,
                         size_t at) {
    for (const size_t first = at; at < gaussian->count; at += 4) {
        const gaussian_pass pass = start_pass(gaussian, columns, scoring->scratch, at);
        const float *parameters = parameters_of(gaussian, columns) + 2 * at;
        const float *inputs = scoring->inputs + at;
        const size_t left = gaussian->count - at;
        if (EB_LANES > 1 && at != first && at % (2 * EB_QUAD) == 0 && left >= 2 * EB_QUAD &&
            add_run(&pass, inputs, parameters, 1)) {
            at += 2 * EB_QUAD - 4;
        } else if (left < 4 || !add_run(&pass, inputs, parameters, 0)) {
            add_with_care(gaussian, columns, scoring, at);
        }
    }
}

void eb_score_gaussian(const eb_gaussian *gaussian, uint32_t columns, eb_scoring *scoring) {
    gaussian_pass pass = start_pass(gaussian, columns, scoring->scratch, 0);
    const float *parameters = parameters_of(gaussian, columns);
    const float *inputs = scoring->inputs;
    size_t left = gaussian->count;
    for (; left >= 2 * EB_QUAD && add_run(&pass, inputs, parameters, 1); left -= 2 * EB_QUAD) {
        pass.so_far = pass.sums;
        inputs += 2 * EB_QUAD, parameters += 4 * EB_QUAD;
    }
    if (left != 0) {
        add_rest(gaussian, columns, scoring, gaussian->count - left);
    }
    EB_UNROLL
    for (size_t i = 1; i < EB_LANES; i++) {
        eb_store_aligned(pass.sums + EB_SUM_LANES * (columns + i - 1), eb_splat(PADDING_COST));
    }
    subtract_costs(scoring, pass.sums, columns);
}
