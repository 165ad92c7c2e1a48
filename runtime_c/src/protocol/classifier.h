/* The active model, the memory that it runs in, and what running it costs. */
#ifndef EB_CLASSIFIER_H
#define EB_CLASSIFIER_H

#include "edgebayes_protocol.h"

/* Who feeds the model. While recording nobody does: the sensor's samples go to the host. What a
 * host sends is a test, and leaves the drift counters alone, except in the last mode. */
enum { EB_MODE_SENSOR, EB_MODE_HOST, EB_MODE_RECORD, EB_MODE_HOST_COUNTED };

static inline int eb_host_feeds(const eb_device *device) { return device->mode & EB_MODE_HOST; }

void eb_tally_up(uint32_t *counter, uint32_t amount);

/* An eb_approve, whose context is the device. */
int eb_classifier_approve(void *context, const eb_model *model, const uint8_t *upload, size_t size);

/* Finds out whether there is a built-in model that fits. It uses device->model for that. */
void eb_classifier_check_built_in(eb_device *device);

/* Whether the built-in model runs here, and the active one is the first to have replaced it. */
int eb_classifier_follows_built_in(const eb_device *device);

/* Opens the stored model, or else the built-in one, which ends a trial. */
void eb_classifier_restore(eb_device *device);

/* Lays out the memory for device->model, with an empty stream. Only a host feeds a trial. */
void eb_classifier_start(eb_device *device, uint8_t mode);

/* Starts the drift counters from zero. */
void eb_classifier_recount(eb_device *device);

/* The memory holds class_count probabilities, the workspace, a row or a stream, and at its far end
 * the drift counters. */
float *eb_classifier_probabilities(const eb_device *device);
float *eb_classifier_row(const eb_device *device);

/* That row, or those of the last window. */
const float *eb_classifier_features(const eb_device *device);

/* The bytes from that row on that an input may take. */
size_t eb_classifier_room(const eb_device *device);

/* One that measures nothing, if the device has none. */
const eb_meter *eb_classifier_meter(const eb_device *device);

/* Counts the answer that a call has just given, and what it cost. Returns `error`. */
eb_error eb_classifier_account(eb_device *device, eb_error error, uint32_t ticks,
                               uint32_t stack_bytes);

eb_error eb_classifier_classify_row(eb_device *device);

/* Pushes floats, or int16 samples if `scale` is given. Returns the instants taken. */
size_t eb_classifier_push(eb_device *device, const void *samples, size_t instants,
                          const float *scale);
eb_error eb_classifier_process(eb_device *device, int flushing);

#endif
