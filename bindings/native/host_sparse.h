/* Sparse rows in batches. */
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

#endif
