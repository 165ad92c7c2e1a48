/* The trainer's counting kernels. Rows are float32 with strides in bytes; `weights` may be NULL. */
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

/* The cells that one column's values fall in, in the order in which they were met. A cell's key is
 * the bits of the value's magnitude >> shift, inverted if the value is negative. Values that are
 * not finite count as positive infinity. */
typedef struct {
    size_t feature;
    uint32_t shift;    /* at most 23 */
    uint32_t capacity; /* of keys and counts */
    uint32_t found;    /* starts at 0; counting stops once it is above the capacity */
    int32_t *keys;
    void *counts; /* cells by classes, starting at 0: double with weights, else uint32_t */
} host_occupied;

/* Returns an eb_error. 2^bits must be above every capacity. */
int host_count_cells(host_labelled_rows rows, host_occupied *columns, size_t count, uint32_t bits);

/* For rows whose values are adjacent. Adds to sums[class][0..2][feature] the weight, and the
 * weighted first and second powers of the distance from origins[class][feature], the first value,
 * skipping those that are not finite. */
void host_sum_powers(host_labelled_rows rows, size_t features, double *origins, double *sums);

#endif
