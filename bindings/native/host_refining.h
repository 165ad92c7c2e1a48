/* The inner loops of refinement. All matrices have a column per class. */
#ifndef EB_HOST_REFINING_H
#define EB_HOST_REFINING_H

#include <stddef.h>
#include <stdint.h>

/* Row i takes the rows picks[starts[i]] up to picks[starts[i + 1]] of a table, each times its
 * value; `values` is NULL if all are 1. */
typedef struct {
    size_t rows;
    const int32_t *starts, *picks;
    const double *values;
} host_design;

/* The weighted log-loss of the scores log_priors + design * table. Adds its gradient with respect
 * to the table to `gradient`. There are at most EB_MAX_COLUMNS classes. */
double host_log_loss(host_design design, const double *table, const double *log_priors,
                     size_t classes, const int32_t *truths, const double *weights,
                     double *gradient);

typedef struct {
    double by_cell, by_quadrant;  /* twice what a Newton step would take off the log-loss */
    size_t first_cut, second_cut; /* the last bins below the best four quadrants' corner */
} host_pair_gain;

/* What a table over two axes could gain. Each row has a bin on each, or -1, and in `derivatives`
 * the log-loss's first ones and then its second ones. `sums` is room for that much per cell. */
host_pair_gain host_examine_pair(size_t rows, const int32_t *first, size_t first_size,
                                 const int32_t *second, size_t second_size,
                                 const float *derivatives, size_t classes, float ridge,
                                 float *sums);

#endif
