/* Sparse rows in batches, and from svmlight text. */
#ifndef EB_HOST_SPARSE_H
#define EB_HOST_SPARSE_H

#include "edgebayes/sparse.h"
#include "host_rows.h"

/* Row i has the entries from starts[i] up to starts[i + 1]. */
typedef struct {
    size_t count;
    int64_t *starts;
    uint32_t *numbers;
    float *values;
} host_sparse_rows;

/* Returns an eb_error. */
int host_classify_sparse(const eb_model *model, host_sparse_rows rows, host_outputs outputs);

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

/* Reads lines, of which the last ends in a line feed, into `rows` and a label each, NaN if there is
 * none. There must be room for a row per line feed and an entry per colon. Returns `length`, or
 * the offset of the first word that is not svmlight. */
size_t host_read_svmlight(const char *text, size_t length, host_sparse_rows *rows, double *labels);

#endif
