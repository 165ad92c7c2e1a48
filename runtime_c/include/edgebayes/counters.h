/* Counts a model's answers and inputs, for `edgebayes drift`. See docs/drift.md.
 *
 * Counters are one block of the caller's memory that holds no pointer: its first `bytes` bytes are
 * what to send or to save. Use them from one thread. */
#ifndef EDGEBAYES_COUNTERS_H
#define EDGEBAYES_COUNTERS_H

#include "model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EB_COUNTERS_VERSION 1
#define EB_CONFIDENCE_BINS 10
#define EB_COUNTED_REASONS 16
#define EB_KNOWN_BINS 8

/* Then a count per class, and the counts of each watched feature. When `recent` is full every count
 * is halved: none overflows, shares stay as they are, and old inputs fade. */
typedef struct {
    uint32_t magic;
    uint16_t version, watched;
    uint32_t bytes;
    uint32_t checksum; /* of the model */
    uint32_t reference_at;
    uint32_t inputs; /* since the start; stops at 2^32 - 1 */
    uint16_t phase;
    uint16_t recent; /* about the inputs that the counts below stand for */
    uint16_t by_status[4];
    uint16_t by_reason[EB_COUNTED_REASONS];
    uint16_t by_confidence[EB_CONFIDENCE_BINS];
    uint16_t by_known_terms[EB_KNOWN_BINS];
} eb_counters;

/* The memory for the answers and for up to `features` of the features that the model's reference
 * watches, the most telling first. EB_MAX_FEATURES asks for all. */
size_t eb_counters_bytes(const eb_model *model, size_t features);

/* Starts from zero in memory aligned to 4 bytes, with as many features as fit. Returns NULL if not
 * even the answers do. Call it again after the model is reopened. */
eb_counters *eb_counters_init(const eb_model *model, void *memory, size_t size);

/* Counts an answer, and the row or the eb_stream_features that it was given for. With NULL for
 * those it counts the answer alone. Returns EB_ERROR_NO_MODEL for another model's counters. */
eb_error eb_count(eb_counters *counters, const eb_model *model, const float *features,
                  const eb_result *result);

/* For a text, once after its eb_count: how many of its terms the model knew, by eb_terms_read. */
void eb_count_terms(eb_counters *counters, uint32_t known, uint32_t total);

/* Continues from untrusted saved bytes. If they are of another model, version or size, it returns
 * EB_ERROR_MALFORMED and changes nothing. */
eb_error eb_counters_restore(eb_counters *counters, const void *saved, size_t size);

#ifdef __cplusplus
}
#endif

#endif
