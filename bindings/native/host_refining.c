#include "host_refining.h"

#include "edgebayes.h"
#include "wide.h"

#include <math.h>

#define PARTS 8 /* sums run in this many lanes, so that any vector width gives the same bits */

/* e^x for x <= 0, within 1e-9, in a form that compilers vectorise. */
EB_INLINE double falling_exp(double x) {
    const double magic = 0x1.8p52, ln2 = 0.6931471805599453;
    x = x > -300 ? (x < 0 ? x : 0) : -300;
    const double rounded = x * (1 / ln2) + magic, rest = x - (rounded - magic) * ln2;
    double sum = 1, power;
    EB_UNROLL
    for (int order = 8; order > 0; order--) {
        sum = 1 + sum * rest * (1.0 / order);
    }
    uint64_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits = (bits + 1023) << 52;
    memcpy(&power, &bits, sizeof power);
    return sum * power;
}

/* Turns scores into `weight` times the gradient of their log-loss, and returns that loss. */
EB_INLINE double softmax_residuals(double *scores, size_t classes, size_t truth, double weight) {
    double parts[PARTS] = {0}, total = 0;
    int32_t ceiling = INT32_MIN; /* a maximum of integers vectorises, and any near one will do */
    for (size_t i = 0; i < classes; i++) {
        const double limited = scores[i] > -2e9 ? (scores[i] < 2e9 ? scores[i] : 2e9) : -2e9;
        ceiling = (int32_t)limited + 1 > ceiling ? (int32_t)limited + 1 : ceiling;
    }
    const double best = ceiling, behind = best - scores[truth];
    for (size_t i = 0; i < classes; i++) {
        scores[i] = falling_exp(scores[i] - best);
    }
    size_t i = 0;
    for (; i + PARTS <= classes; i += PARTS) {
        for (size_t part = 0; part < PARTS; part++) {
            parts[part] += scores[i + part];
        }
    }
    for (; i < classes; i++) {
        total += scores[i];
    }
    for (size_t part = 0; classes >= PARTS && part < PARTS; part++) {
        total += parts[part];
    }
    for (i = 0; i < classes; i++) {
        scores[i] = scores[i] * (weight / total) - (i == truth ? weight : 0);
    }
    return weight * (behind + log(total));
}

/* `classes` is a constant where there are few, and so is a NULL for `values`. */
EB_INLINE double log_loss(host_design design, const double *values, const double *restrict table,
                          const double *log_priors, size_t classes, const int32_t *truths,
                          const double *weights, double *restrict gradient) {
    double loss = 0, scores[EB_MAX_COLUMNS];
    for (size_t row = 0; row < design.rows; row++) {
        const int32_t first = design.starts[row], end = design.starts[row + 1];
        for (size_t i = 0; i < classes; i++) {
            scores[i] = log_priors[i];
        }
        for (int32_t at = first; at < end; at++) {
            const double *from = table + (size_t)design.picks[at] * classes;
            for (size_t i = 0; i < classes; i++) {
                scores[i] += values != NULL ? values[at] * from[i] : from[i];
            }
        }
        loss += softmax_residuals(scores, classes, (size_t)truths[row], weights[row]);
        for (int32_t at = first; at < end; at++) {
            double *to = gradient + (size_t)design.picks[at] * classes;
            for (size_t i = 0; i < classes; i++) {
                to[i] += values != NULL ? values[at] * scores[i] : scores[i];
            }
        }
    }
    return loss;
}

HOST_ANY_WIDTH double host_log_loss(host_design design, const double *table,
                                    const double *log_priors, size_t classes, const int32_t *truths,
                                    const double *weights, double *gradient) {
#define LOSS_OF(values, classes)                                                                   \
    log_loss(design, values, table, log_priors, classes, truths, weights, gradient)
    if (design.values != NULL) {
        return classes == 2 ? LOSS_OF(design.values, 2) : LOSS_OF(design.values, classes);
    }
    return classes == 2   ? LOSS_OF(NULL, 2)
           : classes == 3 ? LOSS_OF(NULL, 3)
           : classes == 4 ? LOSS_OF(NULL, 4)
                          : LOSS_OF(NULL, classes);
}

EB_INLINE void add_floats(float *restrict to, const float *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] += from[i];
    }
}

EB_INLINE float sum_floats(const float *values, size_t count) {
    float parts[PARTS] = {0}, total = 0;
    size_t i = 0;
    for (; i + PARTS <= count; i += PARTS) {
        add_floats(parts, values + i, PARTS);
    }
    for (; i < count; i++) {
        total += values[i];
    }
    for (size_t part = 0; count >= PARTS && part < PARTS; part++) {
        total += parts[part];
    }
    return total;
}

/* Rounding may leave a difference of curvatures below 0. */
EB_INLINE float gain_of(float slope, float bend, float ridge) {
    return slope * slope / (fabsf(bend) + ridge);
}

EB_INLINE host_pair_gain best_gains(float *sums, size_t first_size, size_t second_size,
                                    size_t classes, float ridge) {
    const size_t width = 2 * classes, line = second_size * width, cells = first_size * second_size;
    host_pair_gain found = {0, 0, 0, 0};
    float gains[EB_MAX_COLUMNS];
    for (size_t cell = 0; cell < cells; cell++) {
        float *own = sums + cell * width;
        for (size_t i = 0; i < classes; i++) { /* less what chance gives */
            gains[i] = (own[i] * own[i] - own[classes + i]) / (own[classes + i] + ridge);
        }
        found.by_cell += sum_floats(gains, classes);
    }
    for (size_t cell = 0; cell < cells; cell += second_size) {
        for (size_t j = 1; j < second_size; j++) {
            add_floats(sums + (cell + j) * width, sums + (cell + j - 1) * width, width);
        }
        if (cell != 0) {
            add_floats(sums + cell * width, sums + cell * width - line, line);
        }
    }
    const float *all = sums + (cells - 1) * width;
    for (size_t a = 0; a + 1 < first_size; a++) {
        for (size_t b = 0; b + 1 < second_size; b++) {
            const float *both = sums + a * line + b * width, *first = sums + (a + 1) * line - width;
            const float *second = sums + (first_size - 1) * line + b * width;
            for (size_t i = 0, j = classes; i < classes; i++, j++) {
                gains[i] = gain_of(both[i], both[j], ridge) +
                           gain_of(first[i] - both[i], first[j] - both[j], ridge) +
                           gain_of(second[i] - both[i], second[j] - both[j], ridge) +
                           gain_of(all[i] - first[i] - second[i] + both[i],
                                   all[j] - first[j] - second[j] + both[j], ridge);
            }
            const float gain = sum_floats(gains, classes);
            if (gain > found.by_quadrant) {
                found.by_quadrant = gain, found.first_cut = a, found.second_cut = b;
            }
        }
    }
    return found;
}

HOST_ANY_WIDTH host_pair_gain host_examine_pair(size_t rows, const int32_t *first,
                                                size_t first_size, const int32_t *second,
                                                size_t second_size, const float *derivatives,
                                                size_t classes, float ridge, float *sums) {
    const size_t width = 2 * classes;
    memset(sums, 0, first_size * second_size * width * sizeof *sums);
    for (size_t row = 0; row < rows; row++) {
        if ((first[row] | second[row]) >= 0) {
            float *to = sums + ((size_t)first[row] * second_size + (size_t)second[row]) * width;
            if (classes == 2) {
                add_floats(to, derivatives + row * 4, 4);
            } else {
                add_floats(to, derivatives + row * width, width);
            }
        }
    }
    return classes == 2 ? best_gains(sums, first_size, second_size, 2, ridge)
                        : best_gains(sums, first_size, second_size, classes, ridge);
}
