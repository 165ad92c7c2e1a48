/* Loops over texts that only the host needs. Many texts travel as one run of bytes, in which a NUL
 * separates each from the next. */
#ifndef EB_HOST_TEXT_H
#define EB_HOST_TEXT_H

#include "host_rows.h"

/* `texts` has a run of `count` texts for each of the model's, and is used up. `rows` holds `count`
 * rows, or is NULL. Returns an eb_error. */
int host_classify_texts(const eb_model *model, const float *rows, eb_text *texts, size_t count,
                        host_outputs outputs, eb_term_counts *term_counts);

/* Packs the answer as host_classify_one does. The model has one text. */
uint64_t host_classify_text(const eb_model *model, const char *text, size_t length);

/* Writes the first `capacity` keys of a run of texts, as those of a model's text number `which`,
 * and how many there are up to the end of each text. `places` may be NULL. */
void host_text_keys(eb_text texts, size_t count, uint32_t kinds, size_t which, uint32_t *keys,
                    eb_text_term *places, size_t capacity, int64_t *ends);

/* Finds a pilot per bucket that gives each of the different keys a slot of its own, and writes
 * those slots and the keys' fingerprints. Returns 0 if there is none, or no memory. */
int host_place_keys(const uint32_t *keys, uint32_t count, uint32_t slot_count,
                    uint32_t bucket_count, uint16_t *pilots, uint32_t *slots,
                    uint16_t *fingerprints);

/* The slot of each key in a text model's table, or -1. */
void host_find_keys(const eb_model *model, const uint32_t *keys, size_t count, int32_t *slots);

#endif
