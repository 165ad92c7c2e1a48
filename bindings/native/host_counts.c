#include "host_counts.h"
#include "bits.h"

#define ROWS_PER_BLOCK 512u /* few enough that every column reads them from the cache */
#define SEARCHES 8u         /* at once, so that their loads overlap */

static inline float value_at(const host_labelled_rows *rows, size_t row, size_t feature) {
    const char *at = rows->values + (ptrdiff_t)row * rows->row_stride;
    return *(const float *)(const void *)(at + (ptrdiff_t)feature * rows->value_stride);
}

static inline void count_some(const host_labelled_rows *rows, const host_histogram *histogram,
                              size_t first, size_t count) {
    float values[SEARCHES];
    const float *after[SEARCHES];
    for (size_t i = 0; i < count; i++) {
        values[i] = value_at(rows, first + i, histogram->feature);
        after[i] = histogram->edges;
    }
    for (size_t step = histogram->padded_cells / 2; step > 0; step /= 2) {
        for (size_t i = 0; i < count; i++) {
            const float *later = after[i] + step;
            EB_KEEP_POINTER(later); /* or GCC branches, and mispredicts half the time */
            after[i] = values[i] >= later[-1] ? later : after[i];
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (eb_is_finite(eb_bits_of(values[i]))) {
            size_t cell = (size_t)(after[i] - histogram->edges);
            histogram->counts[cell * rows->class_count + (size_t)rows->classes[first + i]] +=
                rows->weights != NULL ? rows->weights[first + i] : 1.0;
        }
    }
}

void host_count_cells(host_labelled_rows rows, const host_histogram *histograms, size_t count) {
    for (size_t first = 0; first < rows.count; first += ROWS_PER_BLOCK) {
        const size_t end =
            first + ROWS_PER_BLOCK < rows.count ? first + ROWS_PER_BLOCK : rows.count;
        for (size_t column = 0; column < count; column++) {
            const host_histogram histogram = histograms[column];
            size_t row = first;
            for (; row + SEARCHES <= end; row += SEARCHES) {
                count_some(&rows, &histogram, row, SEARCHES);
            }
            for (; row < end; row++) {
                count_some(&rows, &histogram, row, 1);
            }
        }
    }
}

void host_sum_powers(host_labelled_rows rows, const int32_t *features, size_t count,
                     double *origins, double *sums) {
    for (size_t row = 0; row < rows.count; row++) {
        const double weight = rows.weights != NULL ? rows.weights[row] : 1.0;
        double *origin = origins + (size_t)rows.classes[row] * count;
        double *sum = sums + (size_t)rows.classes[row] * count * 3;
        for (size_t i = 0; i < count; i++, origin++, sum += 3) {
            const float value = value_at(&rows, row, (size_t)features[i]);
            if (eb_is_finite(eb_bits_of(value))) {
                if (EB_UNLIKELY(*origin != *origin)) {
                    *origin = value;
                }
                const double distance = value - *origin;
                sum[0] += weight;
                sum[1] += weight * distance;
                sum[2] += weight * distance * distance;
            }
        }
    }
}
