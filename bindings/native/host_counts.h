/* The trainer's counting kernels. Rows are float32 with strides in bytes; `weights` may be NULL;
 * values that are not finite are skipped. */
#ifndef EB_HOST_COUNTS_H
#define EB_HOST_COUNTS_H

#include "edgebayes.h"

typedef struct {
    const char *values;
    size_t count;
    ptrdiff_t row_stride, value_stride;
    const int32_t *classes;
    const double *weights;
    size_t class_count;
} host_labelled_rows;

typedef struct {
    size_t feature;
    const float *edges; /* sorted, and padded with infinities to one less than a power of two */
    size_t padded_cells;
    double *counts; /* cells by classes */
} host_histogram;

/* Adds each row's weight to the cell whose number is that of the edges at or below its value. */
void host_count_cells(host_labelled_rows rows, const host_histogram *histograms, size_t count);

/* Adds to sums[class][feature][0..2] the weight, and the weighted first and second powers of the
 * distance from origins[class][feature], which is set from the first value if it is NaN. */
void host_sum_powers(host_labelled_rows rows, const int32_t *features, size_t count,
                     double *origins, double *sums);

#endif
