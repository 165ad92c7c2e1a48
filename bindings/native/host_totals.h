/* Sums of sparse rows by feature and class. */
#ifndef EB_HOST_TOTALS_H
#define EB_HOST_TOTALS_H

#include "host_sparse.h"

/* A slot of a hash table, free while its amount is 0. */
typedef struct {
    uint32_t number, class_index;
    double amount;
} host_total;

/* Totals by feature and class: of the lowest numbers in an array, of others in a hash table. */
typedef struct {
    double *low; /* numbers by classes */
    size_t low_numbers, class_count;
    host_total *slots;
    uint32_t bits; /* there are 2^bits */
    size_t room;   /* for new ones, which is counted down */
} host_totals;

/* Adds each finite value, which must not be negative, times its row's weight; or the weight alone
 * if the value is above `threshold`, unless that is NaN. `weights` may be NULL. Returns how many
 * rows it took before there might have been no room. */
size_t host_add_totals(host_totals *totals, host_sparse_rows rows, const int32_t *classes,
                       const double *weights, float threshold);

#endif
