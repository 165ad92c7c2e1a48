/* Loops that only the host needs, so that Python makes one call per batch. */
#ifndef EB_HOST_H
#define EB_HOST_H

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

/* Rows of float or double, with strides in bytes. Returns an eb_error. */
int host_classify_rows(const eb_model *model, const char *rows, size_t count, ptrdiff_t row_stride,
                       ptrdiff_t value_stride, int is_double, host_outputs outputs);

/* One contiguous row, with the answer packed into an integer, which is the cheapest thing for cffi
 * to return: the probability's bits << 32 | (class_index + 1) << 16 | status << 8 | reason. */
uint64_t host_classify_one(const eb_model *model, const char *row, int is_double);

/* Pushes float samples, or int16 ones if scale is not 0, and answers each window that they
 * complete. Returns the number of windows, or an eb_error. */
ptrdiff_t host_classify_samples(eb_stream *stream, const char *samples, size_t instants,
                                float scale, host_outputs outputs);

/* The eb_reason why these interleaved samples are unusable, or an eb_error. */
int host_signal_fault(const float *samples, uint32_t instants, uint32_t axes);

const char *host_vector_name(void);

#endif
