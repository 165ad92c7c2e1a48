/* The blocks that hold rows of integer costs: where their parts lie, and what they share. */
#ifndef EB_TABLE_H
#define EB_TABLE_H

#include "score.h"

#define EB_DROPPED_ROW 0u /* the first row of a block, all zeros */
#define EB_UNDECIDED_ROW 0xffffffffu
#define EB_LARGEST_KEY 0x7f7fffff /* of a finite value */
#define EB_LARGEST_COUNT 1e15f

/* Checks the width of the rows, which start `lookup_bytes` after the eb_table. `room` gets the
 * bytes that they fill: one row at least. */
int eb_rows_are_sound(const eb_model *model, eb_section section, size_t lookup_bytes,
                      uint32_t *room);

/* Subtracts from the scores the rows that scoring->rows names. */
void eb_subtract_rows(const eb_scoring *scoring, const uint8_t *rows, const eb_table *table);

/* An integer that sorts as the float does, and in which the two zeros are one. */
EB_INLINE int32_t eb_value_key(uint32_t bits) {
    return (int32_t)(bits >> 31 ? EB_SIGN_BIT - bits : bits);
}

EB_INLINE const eb_grid_term *eb_grid_terms(const eb_table *grid) {
    return (const eb_grid_term *)(const void *)(grid + 1);
}

EB_INLINE const eb_familiar_range *eb_grid_ranges(const eb_table *grid) {
    return (const eb_familiar_range *)(const void *)(eb_grid_terms(grid) + grid->count);
}

EB_INLINE const uint8_t *eb_grid_table(const eb_table *grid) {
    return (const uint8_t *)(eb_grid_ranges(grid) + grid->count);
}

EB_INLINE const eb_edge_term *eb_edge_terms(const eb_table *table) {
    return (const eb_edge_term *)(const void *)(table + 1);
}

EB_INLINE const int32_t *eb_edge_keys(const eb_table *table) {
    return (const int32_t *)(const void *)(eb_edge_terms(table) + table->count);
}

EB_INLINE const uint8_t *eb_edge_rows(const eb_table *table) {
    return (const uint8_t *)(eb_edge_keys(table) + table->detail);
}

#define EB_HALVE(step) (at = at[(step)-1] <= key ? at + (step) : at)

/* Just past the last of the term's sorted edges that is at most `key`. One uneven step leaves a
 * power of two of bins (Shar's search), whose last halvings need no loop. */
EB_INLINE const int32_t *eb_past_edges(int32_t key, const int32_t *at, const eb_edge_term *term) {
    size_t bins = (size_t)1 << term->depth;
    const size_t surplus = term->edge_count + 1u - bins;
    if (surplus != 0) {
        EB_HALVE(surplus);
    }
    if (bins >= 8) {
        for (; EB_UNLIKELY(bins > 16); bins /= 2) {
            EB_HALVE(bins / 2);
        }
        if (bins == 16) {
            EB_HALVE(8);
        }
        EB_HALVE(4);
    } else if (bins < 4) {
        return bins == 2 ? EB_HALVE(1) : at;
    }
    EB_HALVE(2);
    return EB_HALVE(1);
}

EB_INLINE const int32_t *eb_threshold_keys(const eb_table *table) {
    return (const int32_t *)(const void *)(table + 1);
}

EB_INLINE const uint8_t *eb_bernoulli_rows(const eb_table *table) {
    return (const uint8_t *)(eb_threshold_keys(table) + table->count);
}

#endif
