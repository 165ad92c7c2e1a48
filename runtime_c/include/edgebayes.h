/* edgebayes runtime: scores a model blob with the same bits on every core.
 *
 * Nothing here allocates, blocks or keeps global state. A model is read-only once opened, so any
 * number of threads may share it; each needs a workspace, and a stream, of its own. */
#ifndef EDGEBAYES_H
#define EDGEBAYES_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EB_FORMAT_VERSION 1
#define EB_ALIGNMENT 16 /* of a blob, in bytes */
#define EB_MAX_FEATURES 16384
#define EB_MAX_COLUMNS 1000 /* score columns: the regimes of all classes */
#define EB_MAX_BLOCKS 8
#define EB_MAX_AXES 3
#define EB_MIN_WINDOW 64
#define EB_MAX_WINDOW 16384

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
    EB_REASON_TOO_SHORT = 7
} eb_reason;

typedef struct {
    const char *label;   /* the class name, UTF-8, inside the blob; "" with EB_BAD_INPUT */
    int32_t class_index; /* -1 with EB_BAD_INPUT */
    float probability;   /* of that class; 0 with EB_BAD_INPUT */
    uint8_t status;      /* an eb_status */
    uint8_t reason;      /* an eb_reason */
    uint16_t missing;    /* terms dropped for want of a value */
} eb_result;

/* ---- Model ---- */

typedef struct {
    const void *section;
    uint32_t tag;
    uint32_t count;
} eb_block;

typedef struct {
    /* Read these freely. */
    uint32_t blob_bytes;
    uint32_t checksum;
    uint32_t feature_count;
    uint32_t class_count;
    uint32_t column_count;
    uint32_t workspace_bytes;
    uint32_t sample_rate; /* Hz; this, window and axes are 0 without a vibration front end */
    uint32_t window;
    uint32_t axes;
    char refused_section[8]; /* the section that eb_model_open stopped at, or "" */

    /* Private. */
    uint32_t score_scale;
    uint32_t negligible_gap;
    uint32_t input_count;
    uint32_t block_count;
    uint32_t class_scores_at, rows_at, inputs_at, scratch_at;
    const int32_t *priors;
    const int32_t *limits;
    const uint16_t *first_column;
    const uint16_t *picks;
    const uint32_t *class_names;
    const void *bands;
    eb_block blocks[EB_MAX_BLOCKS];
} eb_model;

/* Checks every byte of an untrusted blob and points `model` into it. The blob must be aligned to
 * EB_ALIGNMENT and stay unchanged while the model is in use. `size` may exceed the blob's length.
 * After a failure, calls that take this model return EB_ERROR_NO_MODEL. */
eb_error eb_model_open(eb_model *model, const void *blob, size_t size);

/* The name of a class, or "" if there is no such class. */
const char *eb_class_name(const eb_model *model, int32_t class_index);

/* ---- Scoring ---- */

typedef struct {
    uint8_t *memory;
    size_t size;
} eb_workspace;

/* Lends memory of any alignment to scoring. It serves every model whose workspace_bytes is at
 * most `size`. */
void eb_workspace_init(eb_workspace *workspace, void *memory, size_t size);

/* Classifies one row of exactly feature_count values. NaN and infinities are missing values. */
eb_error eb_classify(const eb_model *model, eb_workspace *workspace, const float *features,
                     size_t count, eb_result *result);

/* The column_count integer log scores of the last input classified in this workspace. */
const int32_t *eb_scores(const eb_workspace *workspace);

/* Writes the class_count probabilities of that input: the priors after EB_BAD_INPUT. */
eb_error eb_probabilities(const eb_model *model, const eb_workspace *workspace,
                          float *probabilities, size_t count);

/* ---- Vibration ---- */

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

/* Classifies the oldest full window, or returns EB_ERROR_NOT_READY. */
eb_error eb_stream_process(eb_stream *stream, eb_workspace *workspace, eb_result *result);

/* Ends a signal once pushing has stopped; call it until it returns EB_ERROR_NOT_READY. Full windows
 * are classified, and a last partial one gives EB_BAD_INPUT with EB_REASON_TOO_SHORT. */
eb_error eb_stream_flush(eb_stream *stream, eb_workspace *workspace, eb_result *result);

/* The feature_count features of the last window, in dB; NaN after EB_BAD_INPUT. */
const float *eb_stream_features(const eb_stream *stream);

/* ---- Helpers ---- */

const char *eb_error_text(int error);
const char *eb_status_name(int status);
const char *eb_reason_name(int reason);

/* Continues a CRC-32 (the one of zlib). Start with 0. */
uint32_t eb_crc32(uint32_t crc, const void *data, size_t size);

#ifdef __cplusplus
}
#endif

#endif
