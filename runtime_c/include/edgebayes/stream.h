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
    uint32_t slot_count;
    uint32_t filled, write_slot, windows_pushed; /* written by push alone */
    uint32_t read_slot, windows_processed;       /* written by process alone */
    float rpm;
    float *slots;
    float *power;
    float *features;
    eb_fft fft;
} eb_stream;

/* The memory that a stream needs to hold `windows` windows at once; 0 without a front end. One is
 * enough when push and process take turns. Pushing from an interrupt takes two. */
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
 * that pushes. A band model does not depend on it. */
void eb_stream_set_speed(eb_stream *stream, float rpm);

/* Classifies the oldest full window, or returns EB_ERROR_NOT_READY. */
eb_error eb_stream_process(eb_stream *stream, eb_workspace *workspace, eb_result *result);

/* Ends a signal once pushing has stopped; call it until it returns EB_ERROR_NOT_READY. Full windows
 * are classified, and a last partial one gives EB_BAD_INPUT with EB_REASON_TOO_SHORT. */
eb_error eb_stream_flush(eb_stream *stream, eb_workspace *workspace, eb_result *result);

/* The feature_count features of the last window, in dB; NaN after EB_BAD_INPUT. */
const float *eb_stream_features(const eb_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
