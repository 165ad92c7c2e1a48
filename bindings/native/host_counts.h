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
    const float *edges; /* sorted */
    size_t edge_count;
    float low, high; /* where nearly all values lie; only the speed depends on it */
    double *counts;  /* cells by classes */
} host_histogram;

/* Returns an eb_error. Adds each row's weight to the cell whose number is that of the edges at or
 * below its value. */
int host_count_cells(host_labelled_rows rows, const host_histogram *histograms, size_t count);

/* For rows whose values are adjacent. Adds to sums[class][0..2][feature] the weight, and the
 * weighted first and second powers of the distance from origins[class][feature], the first value.
 */
void host_sum_powers(host_labelled_rows rows, size_t features, double *origins, double *sums);

#endif
