/* What a call answers: an error code, and for an input a result. */
#ifndef EDGEBAYES_RESULT_H
#define EDGEBAYES_RESULT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    EB_SUCCESS = 0,
    EB_ERROR_NOT_A_MODEL = -1,
    EB_ERROR_TRUNCATED = -2,
    EB_ERROR_CHECKSUM = -3,
    EB_ERROR_VERSION = -4,
    EB_ERROR_MALFORMED = -5,
    EB_ERROR_UNKNOWN_SECTION = -6,
    EB_ERROR_ALIGNMENT = -7,
    EB_ERROR_MEMORY = -8,
    EB_ERROR_COUNT = -9,
    EB_ERROR_NO_FRONT_END = -10,
    EB_ERROR_NOT_READY = -11,
    EB_ERROR_NO_MODEL = -12
} eb_error;

typedef enum {
    EB_OK = 0,         /* the label stands */
    EB_UNFAMILIAR = 1, /* a best label, but the input is unlike the training data */
    EB_BAD_INPUT = 2   /* no label */
} eb_status;

typedef enum {
    EB_REASON_NONE = 0,
    EB_REASON_OUT_OF_RANGE = 1,
    EB_REASON_POOR_FIT = 2,
    EB_REASON_ALL_MISSING = 3,
    EB_REASON_NOT_FINITE = 4,
    EB_REASON_FLAT = 5,
    EB_REASON_CLIPPED = 6,
    EB_REASON_TOO_SHORT = 7,
    EB_REASON_NO_SPEED = 8,           /* the shaft stands, or its speed was not stated */
    EB_REASON_TOO_FAST = 9,           /* fewer than 64 samples a revolution */
    EB_REASON_SPEED_UNCONFIRMED = 10, /* the signal shows no shaft at the stated speed */
    EB_REASON_UNEXPLAINED_LINES = 11, /* no known fault, but something strikes regularly */
    EB_REASON_NEW_SPEED = 12,         /* the model did not learn this speed */
    EB_REASON_UNKNOWN_WORDS = 13,     /* the model knows nothing of a text, or next to nothing */
    EB_REASON_TOO_LONG = 14           /* only the first EB_MAX_TEXT_BYTES were read */
} eb_reason;

typedef struct {
    const char *label;   /* the class name, UTF-8, inside the blob; "" with EB_BAD_INPUT */
    int32_t class_index; /* -1 with EB_BAD_INPUT */
    float probability;   /* of that class; 0 with EB_BAD_INPUT */
    uint8_t status;      /* an eb_status */
    uint8_t reason;      /* an eb_reason */
    uint16_t missing;    /* terms dropped for want of a value */
} eb_result;

const char *eb_error_text(int error);
const char *eb_status_name(int status);
const char *eb_reason_name(int reason);

#ifdef __cplusplus
}
#endif

#endif
