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

/* Reads lines, of which the last ends in a line feed, into `rows` and a label each, NaN if there is
 * none. There must be room for a row per line feed and an entry per colon. Returns `length`, or
 * the offset of the first word that is not svmlight. */
size_t host_read_svmlight(const char *text, size_t length, host_sparse_rows *rows, double *labels);

#endif
