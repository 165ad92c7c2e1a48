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

/* A sort key in which the two zeros are one. */
EB_INLINE int32_t eb_value_key(uint32_t bits) {
    return bits == EB_SIGN_BIT ? 0 : eb_sort_key(bits);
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

/* How many of the sorted edges are at most `key`. No branch depends on the data. */
EB_INLINE uint32_t eb_edges_up_to(int32_t key, const int32_t *edges, size_t count) {
    const int32_t *first = edges;
    for (; count > 1; count -= count / 2) {
        first = first[count / 2] <= key ? first + count / 2 : first;
    }
    return (uint32_t)(first - edges) + (count == 1 && *first <= key);
}

EB_INLINE const int32_t *eb_threshold_keys(const eb_table *table) {
    return (const int32_t *)(const void *)(table + 1);
}

EB_INLINE const uint8_t *eb_bernoulli_rows(const eb_table *table) {
    return (const uint8_t *)(eb_threshold_keys(table) + table->count);
}

#endif
