/* A table of weights by 32-bit key. It holds no keys: a perfect hash gives each term a slot, and a
 * fingerprint there turns away all but one in 4,096 or so of the others. */
#ifndef EB_TERMS_H
#define EB_TERMS_H

#include "score.h"

#define EB_MAX_TERM_SLOTS (1u << 22)

enum {
    EB_TERMS_ROWS,  /* a row of 8-bit costs per slot */
    EB_TERMS_LEVEL, /* the slot names a level, which is the second column's weight */
    EB_TERMS_LISTS  /* the slot gives the length of a list of columns with their levels */
};

/* Then the slots, the starts of lists, the levels, the pilots, and the rows or lists. */
typedef struct {
    uint32_t slot_count, bucket_count, entry_count;
    uint8_t layout, payload_bits, level_bits, column_bits;
} eb_terms_head;

/* A table's parts, for one function to keep in registers. */
typedef struct {
    uint32_t slot_count, bucket_count, layout, payload_bits, level_bits, column_bits;
    const uint16_t *slots, *pilots;
    const uint32_t *starts;
    const int16_t *levels;
    const uint8_t *weights;
} eb_terms;

EB_INLINE void eb_view_terms(const eb_terms_head *head, eb_terms *terms) {
    terms->slot_count = head->slot_count, terms->bucket_count = head->bucket_count;
    terms->layout = head->layout, terms->payload_bits = head->payload_bits;
    terms->level_bits = head->level_bits, terms->column_bits = head->column_bits;
    terms->slots = (const uint16_t *)(const void *)(head + 1);
    terms->starts = (const uint32_t *)(const void *)(terms->slots + head->slot_count);
    const uint32_t start_count = head->layout == EB_TERMS_LISTS ? head->slot_count / 16 : 0;
    terms->levels = (const int16_t *)(const void *)(terms->starts + start_count);
    terms->pilots = (const uint16_t *)terms->levels + ((size_t)1 << head->level_bits);
    terms->weights = (const uint8_t *)(terms->pilots + head->bucket_count);
}

/* share * count / 2^32 */
EB_INLINE uint32_t eb_place(uint32_t share, uint32_t count) {
#if defined(__thumb__) && !defined(__thumb2__) /* where a long product is a call */
    if (count >> 16 == 0) {
        return ((share >> 16) * count + ((share & 0xffffu) * count >> 16)) >> 16;
    }
#endif
    return (uint32_t)((uint64_t)share * count >> 32);
}

/* Its high bits choose the bucket, and its low 16 are the fingerprint. */
EB_INLINE uint32_t eb_mixed_key(uint32_t key) {
    key *= 0x7feb352du;
    return key ^ key >> 16;
}

EB_INLINE uint32_t eb_slot_by_pilot(uint32_t mixed, uint32_t pilot, uint32_t slot_count) {
    return eb_place((mixed ^ pilot) * 0x846ca68bu, slot_count);
}

/* Whether the table knows the key, which then is at `*slot`. */
EB_INLINE uint32_t eb_find_term(const eb_terms *terms, uint32_t key, uint32_t *slot) {
    const uint32_t mixed = eb_mixed_key(key);
    const uint32_t pilot = terms->pilots[eb_place(mixed, terms->bucket_count)];
    *slot = eb_slot_by_pilot(mixed, pilot, terms->slot_count);
    return ((terms->slots[*slot] ^ mixed) & 0xffffu >> terms->payload_bits
                                                           << terms->payload_bits) == 0;
}

int eb_terms_are_sound(eb_section table, uint32_t columns);

/* Adds the weights at these slots to `sums`, which are aligned and padded as scores are. The slots
 * are overwritten. */
void eb_add_terms(const eb_terms_head *table, uint32_t columns, uint32_t *slots, size_t count,
                  uint32_t *sums);

int32_t eb_term_weight(const eb_terms *terms, uint32_t columns, uint32_t slot, uint32_t column);

#endif
