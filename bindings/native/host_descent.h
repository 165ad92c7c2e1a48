/* Stochastic gradient descent on the log-loss of a sparse table of weights, for the trainer. */
#ifndef EB_HOST_DESCENT_H
#define EB_HOST_DESCENT_H

#include <stddef.h>
#include <stdint.h>

/* One term's weight for one class. */
typedef struct {
    float weight;
    float squares; /* of its gradients so far, which slow it down, as in AdaGrad */
    float rate, decay;
    int32_t term, class_index;
} host_entry;

/* A matrix of rows by terms in SciPy's CSR form, and what is known of each row. */
typedef struct {
    const int32_t *starts, *terms;
    const float *values;
    const int32_t *classes;
    const float *weights;
    const float *offsets; /* what a row's classes score without the terms */
    size_t offset_stride, class_count;
} host_examples;

/* Takes a step for each row in `order`, at a rate that falls to 0. The entries of term t are from
 * firsts[t] to firsts[t + 1]. Each step leaves out the share `dropout` of the terms, but none of
 * the first `constants`. `kept` has room for the longest row. */
void host_descend(host_examples examples, const int32_t *order, size_t steps, const int32_t *firsts,
                  host_entry *entries, float dropout, int32_t constants, int32_t *kept);

#endif
