/* The blocks that hold rows of integer costs: where their parts lie, and what they share. */
#ifndef EB_TABLE_H
#define EB_TABLE_H

#include "score.h"
#include "vector/vector.h"

#define EB_DROPPED_ROW 0u         /* the first row of a block, all zeros */
#define EB_LARGEST_KEY 0x7f7fffff /* of a finite value */
#define EB_LARGEST_COUNT 1e15f

/* Checks the width of the rows, which start `lookup_bytes` after the eb_table. `room` gets the
 * bytes that they fill: one row at least. */
int eb_rows_are_sound(const eb_model *model, eb_section section, size_t lookup_bytes,
                      uint32_t *room);

/* Whether an offset is as aligned as the stride is, up to a vector. */
EB_INLINE int eb_is_row_offset(const eb_table *table, uint32_t offset) {
    return (offset & (table->stride - 1) & ~table->stride & 15) == 0;
}

/* From `at` on, the start of the first vector of rows that has a dropped one, or `count` or more.
 */
EB_INLINE size_t eb_next_dropped(const uint32_t *rows, size_t at, size_t count) {
    while (at < count &&
           eb_all_set(~eb_is_equal(eb_load_few(rows + at, EB_LANES), eb_usplat(EB_DROPPED_ROW)))) {
        at += EB_LANES;
    }
    return at;
}

/* Subtracts from the scores the rows that scoring->rows names. The first is aligned to a vector. */
void eb_subtract_rows(const eb_scoring *scoring, const uint8_t *rows, const eb_table *table);

EB_INLINE const eb_grid_term *eb_grid_terms(const eb_table *grid) {
    return (const eb_grid_term *)(const void *)(grid + 1);
}

EB_INLINE const eb_familiar_range *eb_grid_ranges(const eb_table *grid) {
    return (const eb_familiar_range *)(const void *)(eb_grid_terms(grid) +
                                                     eb_round_up(grid->count, 4));
}

EB_INLINE size_t eb_grid_lookup_bytes(const eb_table *grid) {
    return (sizeof(eb_grid_term) + sizeof(eb_familiar_range)) * eb_round_up(grid->count, 4);
}

EB_INLINE const uint8_t *eb_grid_table(const eb_table *grid) {
    return (const uint8_t *)(grid + 1) + eb_grid_lookup_bytes(grid);
}

EB_INLINE const int32_t *eb_threshold_keys(const eb_table *table) {
    return (const int32_t *)(const void *)(table + 1);
}

EB_INLINE const uint8_t *eb_bernoulli_rows(const eb_table *table) {
    return (const uint8_t *)(eb_threshold_keys(table) + eb_round_up(table->count, 4));
}

#endif
