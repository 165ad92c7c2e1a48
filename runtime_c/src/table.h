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

EB_INLINE const eb_grid_term *eb_grid_terms(const eb_table *grid) {
    return (const eb_grid_term *)(const void *)(grid + 1);
}

EB_INLINE const eb_familiar_range *eb_grid_ranges(const eb_table *grid) {
    return (const eb_familiar_range *)(const void *)(eb_grid_terms(grid) + grid->count);
}

EB_INLINE const uint8_t *eb_grid_table(const eb_table *grid) {
    return (const uint8_t *)(eb_grid_ranges(grid) + grid->count);
}

EB_INLINE const eb_edge_group *eb_first_group(const eb_table *table) {
    return (const eb_edge_group *)(const void *)(table + 1);
}

EB_INLINE const int32_t *eb_group_edges(const eb_edge_group *group) {
    return (const int32_t *)(const void *)(group + 1);
}

EB_INLINE const eb_edge_group *eb_next_group(const eb_edge_group *group) {
    return (const eb_edge_group *)(const void *)(eb_group_edges(group) + (size_t)4 * group->levels);
}

EB_INLINE const uint8_t *eb_edge_rows(const eb_table *table) {
    return (const uint8_t *)(table + 1) + table->detail;
}

EB_INLINE const int32_t *eb_threshold_keys(const eb_table *table) {
    return (const int32_t *)(const void *)(table + 1);
}

EB_INLINE const uint8_t *eb_bernoulli_rows(const eb_table *table) {
    return (const uint8_t *)(eb_threshold_keys(table) + table->count);
}

#endif
