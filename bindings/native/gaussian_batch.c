#include "gaussian_batch.h"

#include "wide.h"

#include "format.h"

#define EACH_ROW for (size_t row = 0; row < BATCH_ROWS; row++)

typedef float by_row[BATCH_ROWS];

int is_plain_gaussian(const eb_model *model) {
    return model->block_count == 1 && model->blocks[0].tag == EB_TAG_GAUS && model->picks == NULL &&
           model->column_count == model->class_count;
}

size_t gaussian_batch_floats(const eb_model *model) {
    return (size_t)BATCH_ROWS * (model->feature_count + model->column_count);
}

EB_INLINE void transpose(const float *const rows[BATCH_ROWS], size_t features, by_row *to) {
    const size_t whole = features - features % 4;
    for (size_t first = 0; first < BATCH_ROWS; first += EB_LANES) {
        for (size_t feature = 0; feature < whole; feature += 4) {
            transpose_four(rows + first, feature, to[feature] + first, BATCH_ROWS);
        }
    }
    for (size_t feature = whole; feature < features; feature++) {
        EACH_ROW { to[feature][row] = rows[row][feature]; }
    }
}

EB_INLINE void add_square(by_row sum, const by_row values, const float *mean) {
    EACH_ROW {
        const float distance = (values[row] - mean[0]) * mean[4];
        sum[row] += distance * distance;
    }
}

EB_INLINE void sum_column(const by_row *values, size_t features, const float *starts,
                          const float *parameters, by_row total) {
    by_row a, b, c, d;
    EACH_ROW { a[row] = starts[0], b[row] = starts[1], c[row] = starts[2], d[row] = starts[3]; }
    for (; features >= 4; features -= 4, values += 4, parameters += 8) {
        add_square(a, values[0], parameters);
        add_square(b, values[1], parameters + 1);
        add_square(c, values[2], parameters + 2);
        add_square(d, values[3], parameters + 3);
    }
    if (features > 0) {
        add_square(a, values[0], parameters);
    }
    if (features > 1) {
        add_square(b, values[1], parameters + 1);
    }
    if (features > 2) {
        add_square(c, values[2], parameters + 2);
    }
    EACH_ROW { total[row] = __builtin_fabsf((a[row] + b[row]) + (c[row] + d[row])); }
}

EB_INLINE float at_most(float most, float value) { return value < most ? value : most; }

HOST_ANY_WIDTH void score_gaussian_batch(const eb_model *model, const float *const rows[BATCH_ROWS],
                                         float *scratch, int32_t (*scores)[BATCH_ROWS],
                                         int32_t best[BATCH_ROWS]) {
    const size_t features = model->feature_count, columns = model->column_count;
    const size_t stride = (size_t)2 * eb_round_up(model->feature_count, 4);
    const float *starts =
        (const float *)(const void *)((const eb_gaussian *)model->blocks[0].section + 1);
    const float most = (float)EB_MAX_FLOAT_COST;
    by_row *values = (by_row *)(void *)scratch, *costs = values + features;
    by_row least;
    int32_t top[BATCH_ROWS], winners[BATCH_ROWS];

    transpose(rows, features, values);
    EACH_ROW { least[row] = FLT_MAX, top[row] = INT32_MIN, winners[row] = 0; }
    for (size_t column = 0; column < columns; column++) {
        sum_column((const by_row *)values, features, starts + 4 * column,
                   starts + 4 * columns + stride * column, costs[column]);
        EACH_ROW { least[row] = at_most(least[row], costs[column][row]); }
    }
    for (size_t column = 0; column < columns; column++) {
        const int32_t prior = model->priors[column];
        EACH_ROW {
            const float own = at_most(FLT_MAX, costs[column][row]) - least[row];
            const int32_t score =
                prior - (int32_t)at_most(most, least[row]) - (int32_t)at_most(most, own);
            winners[row] = score > top[row] ? (int32_t)column : winners[row];
            top[row] = score > top[row] ? score : top[row];
            scores[column][row] = score;
        }
    }
    EACH_ROW { best[row] = least[row] < FLT_MAX ? winners[row] : -1; }
}
