/* The requests of docs/protocol.md. Each handler returns the status of its reply. */
#ifndef EB_COMMANDS_H
#define EB_COMMANDS_H

#include "frames.h"
#include "packed.h"

enum {
    EB_IDENTIFY = 1,
    EB_UPLOAD,
    EB_ACTIVATE,
    EB_ROW,
    EB_SAMPLES,
    EB_SAMPLES_S16,
    EB_LOST,
    EB_SPEED,
    EB_FLUSH,
    EB_BEGIN,
    EB_ROLL_BACK,
    EB_MODE,
    EB_COUNTERS,
    EB_AGE,
    EB_PACKED
};

enum { EB_READ_OWN, EB_READ_DRIFT, EB_RESET_DRIFT }; /* what COUNTERS does */
enum { EB_SPEED_OF_INPUT, EB_SPEED_OF_SENSOR, EB_SPEED_TO_KEEP };

#define EB_UNKNOWN_REQUEST (-96)

/* BEGIN, UPLOAD, ACTIVATE and ROLL_BACK. */
int eb_serve_update(eb_device *device, const eb_frame *request);

/* ROW, PACKED, SAMPLES, SAMPLES_S16, LOST, AGE and FLUSH. Sends a RESULT for each answer. */
int eb_serve_input(eb_device *device, const eb_frame *request);

/* Sends the last answer, which the workspace still holds. */
void eb_send_result(eb_device *device);

/* The float at the start of a payload. */
float eb_first_float(const eb_frame *request);

#endif
