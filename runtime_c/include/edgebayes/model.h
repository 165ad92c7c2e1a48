/* Opening a blob, and scoring rows of features with it. */
#ifndef EDGEBAYES_MODEL_H
#define EDGEBAYES_MODEL_H

#include "result.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EB_FORMAT_VERSION 1
#define EB_ALIGNMENT 16 /* of a blob, in bytes */
#define EB_MAX_FEATURES 16384
#define EB_MAX_COLUMNS 1000 /* score columns: the regimes of all classes */
#define EB_MAX_BLOCKS 8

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
    const void *front_end;
    uint32_t front_end_tag;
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

/* Continues a CRC-32 (the one of zlib). Start with 0. */
uint32_t eb_crc32(uint32_t crc, const void *data, size_t size);

#ifdef __cplusplus
}
#endif

#endif
