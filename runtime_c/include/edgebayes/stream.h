/* Classifying vibration as its samples arrive. */
#ifndef EDGEBAYES_STREAM_H
#define EDGEBAYES_STREAM_H

#include "model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EB_MAX_AXES 3
#define EB_MIN_WINDOW 64
#define EB_MAX_WINDOW 16384

/* An order model has no window in samples: it takes them in blocks, and counts the shaft's turns.
 */
#define EB_BLOCK 256
#define EB_WINDOW_TURNS 32
#define EB_FEWEST_TURNS 16 /* that eb_stream_flush answers */
#define EB_MAX_BEARINGS 4
#define EB_MAX_IGNORED_ORDERS 8
#define EB_MAX_ORDER_RATE 1000000

typedef struct {
    uint32_t size;
    const float *hann;
    const float *row_twiddles;
    const float *bin_twiddles;
    const uint16_t *row_of;
} eb_fft;

/* All fields are private. */
typedef struct {
    const eb_model *model;
    uint32_t checksum;
    uint32_t axes;
    uint32_t kind;
    uint32_t slot_count, slot_instants;
    uint32_t filled, write_slot, windows_pushed; /* written by push alone */
    uint32_t read_slot, windows_processed;       /* written by process alone */
    float rpm;
    float *slots;
    float *power;
    float *features;
    void *state;
    eb_fft fft;
} eb_stream;

/* The memory that a stream needs to hold `windows` windows at once; 0 without a front end. One is
 * enough when push and process take turns. Pushing from an interrupt takes two. For an order
 * model these are blocks, of which it uses up to 31. */
size_t eb_stream_bytes(const eb_model *model, size_t windows);

/* Prepares a stream in memory of any alignment. Call it again after the model is reopened. */
eb_error eb_stream_init(eb_stream *stream, const eb_model *model, void *memory, size_t size);

/* Copies in up to `instants` instants of interleaved axes, and returns how many it took: fewer
 * once every window is full. It may interrupt eb_stream_process, or run in another thread. */
size_t eb_stream_push(eb_stream *stream, const float *samples, size_t instants);

/* The same for 16-bit samples, each multiplied by `scale`. A model trained on 16-bit WAV files
 * expects 1.0f / 32768. */
size_t eb_stream_push_s16(eb_stream *stream, const int16_t *samples, size_t instants, float scale);

/* Says that samples were lost: drops the unfinished window, so that none spans the gap. Call it
 * from the side that pushes. */
void eb_stream_lost(eb_stream *stream);

/* States the shaft's speed from the next sample on; 0 if it is not known. Call it from the side
 * that pushes. An order model needs it, and applies it from the start of the current block. */
void eb_stream_set_speed(eb_stream *stream, float rpm);

/* States how long the bearing has run, for a model of remaining life; negative if it is not known.
 * Call it from the side that processes. For a new bearing, call eb_stream_init again. */
void eb_stream_set_age(eb_stream *stream, float seconds);

/* What a model of remaining life remembers of the bearing; NULL for other models. To survive a
 * power cut, save these bytes, and copy them back after eb_stream_init with the same model. */
void *eb_stream_history(eb_stream *stream, size_t *bytes);

/* Classifies the oldest full window, or returns EB_ERROR_NOT_READY. */
eb_error eb_stream_process(eb_stream *stream, eb_workspace *workspace, eb_result *result);

/* Ends a signal once pushing has stopped; call it until it returns EB_ERROR_NOT_READY. Full windows
 * are classified, and a last partial one gives EB_BAD_INPUT with EB_REASON_TOO_SHORT, unless it
 * holds EB_FEWEST_TURNS for an order model. */
eb_error eb_stream_flush(eb_stream *stream, eb_workspace *workspace, eb_result *result);

/* The feature_count features of the last window; NaN after EB_BAD_INPUT. */
const float *eb_stream_features(const eb_stream *stream);

typedef enum {
    EB_READING_RPM = 0,             /* the speed that was used: refined, in an order model */
    EB_READING_SPEED_CONFIRMED = 1, /* 1 or 0 */
    EB_READING_VELOCITY = 2,        /* RMS in mm/s from 10 to 1000 Hz */
    EB_READING_ANOMALY = 3,         /* about 0 as in training; above 1 is EB_UNFAMILIAR */
    EB_READING_LIFE_LOW = 4,        /* seconds left: the 10% quantile, */
    EB_READING_LIFE_MEDIAN = 5,     /* the median, */
    EB_READING_LIFE_HIGH = 6        /* and the 90% quantile */
} eb_reading;

/* One of those features by name; NaN if the model does not measure it. */
float eb_stream_reading(const eb_stream *stream, eb_reading reading);

#ifdef __cplusplus
}
#endif

#endif
