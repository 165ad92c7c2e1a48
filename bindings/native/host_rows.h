/* Loops over rows that only the host needs, so that Python makes one call per batch. */
#ifndef EB_HOST_ROWS_H
#define EB_HOST_ROWS_H

#include "edgebayes.h"

/* A result without its pointer, as NumPy stores it. */
typedef struct {
    int32_t class_index;
    float probability;
    uint8_t status, reason;
    uint16_t missing;
} host_answer;

/* One row of each per input. Any but `answers` may be NULL. */
typedef struct {
    host_answer *answers;
    int32_t *scores;
    float *probabilities;
    float *features;
} host_outputs;

/* Rows of float or double, with strides in bytes. */
typedef struct {
    const char *values;
    size_t count;
    ptrdiff_t row_stride, value_stride;
    int is_double;
} host_rows;

/* Fills `labels` with class indices if it is given, and `outputs` if not. Returns an eb_error. */
int host_classify_rows(const eb_model *model, host_rows rows, host_outputs outputs,
                       int32_t *labels);

/* One contiguous row, with the answer packed into an integer, which is the cheapest thing for cffi
 * to return: the probability's bits << 32 | (class_index + 1) << 16 | status << 8 | reason. */
uint64_t host_classify_one(const eb_model *model, const char *row, int is_double);

const char *host_vector_name(void);

#endif
