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
#define EB_MAX_COLUMNS 1000       /* score columns: the regimes of all classes */
#define EB_MAX_CATEGORIES 1000000 /* of all features together */
#define EB_MAX_BLOB_BYTES 16777216
#define EB_MAX_BLOCKS 8

/* ---- Model ---- */

typedef struct {
    const void *section;
    uint32_t tag;
    uint32_t count;
} eb_block;

typedef struct {
    /* Read these freely. */
    const void *blob;
    uint32_t blob_bytes;
    uint32_t checksum;
    uint32_t feature_count;
    uint32_t class_count;
    uint32_t column_count;
    uint32_t input_count; /* terms: a feature may feed several, or none */
    uint32_t workspace_bytes;
    uint32_t sample_rate; /* Hz; this, window and axes are 0 without a vibration front end */
    uint32_t window;
    uint32_t axes;
    uint32_t text_count;     /* the features that are texts: see text.h */
    char refused_section[8]; /* the section that eb_model_open stopped at, or "" */

    /* Private. */
    uint32_t score_scale;
    uint32_t negligible_gap;
    uint32_t transform_count;
    uint32_t block_count;
    uint32_t class_scores_at, rows_at, inputs_at, scratch_at;
    const int32_t *priors;
    const int32_t *limits;
    const uint16_t *first_column;
    const uint16_t *picks;
    const void *transforms;
    const uint32_t *class_names, *feature_names, *categories;
    const void *front_end;
    uint32_t front_end_tag;
    const void *text;
    uint32_t text_at;
    eb_block blocks[EB_MAX_BLOCKS];
} eb_model;

/* Checks every byte of an untrusted blob and points `model` into it. The blob must be aligned to
 * EB_ALIGNMENT and stay unchanged while the model is in use. `size` may exceed the blob's length.
 * After a failure, calls that take this model return EB_ERROR_NO_MODEL. */
eb_error eb_model_open(eb_model *model, const void *blob, size_t size);

/* The name of a class, or "" if there is no such class. */
const char *eb_class_name(const eb_model *model, int32_t class_index);

/* The name of a feature, or "" if it has none. */
const char *eb_feature_name(const eb_model *model, int32_t feature);

/* The position in a row of the feature with exactly this name, or -1. */
int32_t eb_feature_index(const eb_model *model, const char *name, size_t length);

/* The value to put in a row for this category: NaN, which is a missing value, if the model does
 * not know it. A feature whose categories are numbers takes the number itself. */
float eb_category_code(const eb_model *model, int32_t feature, const char *name, size_t length);

/* The name of the category with this code, or "". */
const char *eb_category_name(const eb_model *model, int32_t feature, int32_t code);

/* ---- Scoring ---- */

typedef struct {
    uint8_t *memory;
    size_t size;
} eb_workspace;

/* Lends memory of any alignment to scoring. It serves every model whose workspace_bytes is at
 * most `size`. */
void eb_workspace_init(eb_workspace *workspace, void *memory, size_t size);

/* Classifies one row of exactly feature_count values. NaN and infinities are missing values.
 * It leaves out any texts: for those there is eb_classify_mixed. */
eb_error eb_classify(const eb_model *model, eb_workspace *workspace, const float *features,
                     size_t count, eb_result *result);

/* The column_count integer log scores of the last input classified in this workspace. */
const int32_t *eb_scores(const eb_workspace *workspace);

/* Writes the class_count probabilities of that input: the priors after EB_BAD_INPUT. */
eb_error eb_probabilities(const eb_model *model, const eb_workspace *workspace,
                          float *probabilities, size_t count);

/* ---- Explaining ---- */

/* Scores are integers: eb_nats converts them. prior + the evidence of all terms = lead, exactly. */
typedef struct {
    eb_result result;
    int32_t winner;    /* a class index; the likeliest beforehand after EB_BAD_INPUT */
    int32_t runner_up; /* -1 in a model of one class */
    int32_t lead;      /* the winner's score less the runner-up's */
    int32_t prior;
} eb_explanation;

typedef struct {
    int32_t evidence; /* for the winner and against the runner-up */
    float low, high;  /* low <= value < high in a binned column; infinite otherwise */
    uint16_t feature;
    uint8_t is_dropped;     /* the value is missing, or an unknown category */
    uint8_t joins_previous; /* the second of a pair; the first holds their evidence */
} eb_term;

/* Classifies a row, such as eb_stream_features, and fills exactly input_count terms. */
eb_error eb_explain(const eb_model *model, eb_workspace *workspace, const float *features,
                    size_t count, eb_explanation *explanation, eb_term *terms, size_t term_count);

/* A score, or a difference of scores, as a natural logarithm. */
float eb_nats(const eb_model *model, int32_t score);

/* ---- Checksum ---- */

/* Continues a CRC-32 (the one of zlib). Start with 0. */
uint32_t eb_crc32(uint32_t crc, const void *data, size_t size);

#ifdef __cplusplus
}
#endif

#endif
