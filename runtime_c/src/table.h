/* The half of table scoring that does not depend on how a value finds its row. */
#ifndef EB_TABLE_H
#define EB_TABLE_H

#include "score.h"

#define EB_DROPPED_ROW 0u  /* the first row of a block, all zeros */
#define EB_ROW_OVERREAD 12 /* bytes that a vector load may take past the last row */

/* Subtracts from the scores the `count` rows that scoring->rows names. */
void eb_subtract_rows(const eb_scoring *scoring, const uint8_t *table, uint32_t count,
                      uint32_t stride, uint32_t cost_bits);

EB_INLINE int eb_stride_is_sound(const eb_model *model, uint32_t stride, uint32_t cost_bits) {
    return (cost_bits == 8 || cost_bits == 16) &&
           stride == eb_round_up(model->column_count * (cost_bits / 8), 4);
}

EB_INLINE int eb_is_outside(uint32_t bits, eb_familiar_range range) {
    int32_t key = eb_sort_key(bits);
    return key < eb_sort_key(range.low) || key > eb_sort_key(range.high);
}

#endif
