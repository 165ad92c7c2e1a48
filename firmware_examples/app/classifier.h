/* The active model, the memory that it runs in, and what running it costs. */
#ifndef CLASSIFIER_H
#define CLASSIFIER_H

#include "edgebayes.h"

typedef struct {
    eb_model model;
    eb_workspace workspace;
    eb_stream stream;
    eb_result result;
    float *row; /* feature_count values, for a model without a front end */
    float *probabilities;
    uint32_t memory_bytes;
    uint32_t ticks; /* spent in the runtime on the coming result */
    uint32_t idle_ticks;
    uint32_t stack_bytes;
    int ready;
} classifier;

/* Opens the first `length` bytes of the board's store and lays out the board's memory for them. */
eb_error classifier_activate(classifier *self, size_t length);

eb_error classifier_classify_row(classifier *self);

/* Pushes floats, or int16 samples if `scale` is given. Returns the instants taken. */
size_t classifier_push(classifier *self, const void *samples, size_t instants, const float *scale);
eb_error classifier_process(classifier *self, int flushing);

#endif
