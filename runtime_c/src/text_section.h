/* The TEXT section, and one text on its way through it. */
#ifndef EB_TEXT_SECTION_H
#define EB_TEXT_SECTION_H

#include "terms.h"
#include "tokeniser.h"

#define EB_LENGTH_STEPS 32u
#define EB_WHOLE_SHARE 1024u
#define EB_MAX_TEXT_COST (1u << 25)

/* Then an eb_text_column per text and score column, and at a multiple of 16 the table of terms. */
typedef struct {
    uint16_t text_count, kinds, counts_repeats;
    uint16_t least_known; /* of the terms of a familiar input, in 1 / EB_WHOLE_SHARE */
    uint16_t features[EB_MAX_TEXTS];
    uint32_t factors[EB_LENGTH_STEPS]; /* score units per 65,536 of weight, by the terms counted */
} eb_text_head;

typedef struct {
    int16_t start, per_term;
} eb_text_column;

typedef struct {
    eb_key_sink sink;
    const eb_terms_head *table;
    uint32_t columns, salt;
    uint32_t *sums; /* per column; in the end its cost */
    uint32_t *seen; /* a bit per slot, or NULL if repeats count */
    uint32_t total, known, counted;
    uint32_t factor;
} eb_text_reading;

EB_INLINE const eb_text_head *eb_text_head_of(const eb_model *model) {
    return (const eb_text_head *)model->text;
}

EB_INLINE uint32_t eb_terms_offset(const eb_text_head *head, uint32_t columns) {
    const size_t bytes = sizeof *head + sizeof(eb_text_column) * head->text_count * columns;
    return eb_round_up((uint32_t)bytes, EB_ALIGNMENT);
}

EB_INLINE const eb_terms_head *eb_terms_of(const eb_model *model) {
    const eb_text_head *head = eb_text_head_of(model);
    const void *table = (const uint8_t *)head + eb_terms_offset(head, model->column_count);
    return (const eb_terms_head *)table;
}

/* Whether a known term counts. That depends on the text, so this does not branch. */
EB_INLINE uint32_t eb_is_first_sight(uint32_t *seen, uint32_t slot) {
    const uint32_t before = seen[slot / 32];
    seen[slot / 32] = before | 1u << slot % 32;
    return ~before >> slot % 32 & 1;
}

void eb_begin_reading(const eb_model *model, const eb_workspace *workspace, size_t which,
                      eb_text_reading *reading);

/* Leaves in reading->sums what the text costs each column: nothing if it has no term. */
void eb_read_text(const eb_model *model, const eb_workspace *workspace, size_t which,
                  const eb_text *text, eb_text_reading *reading);

#endif
