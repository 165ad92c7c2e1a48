/* The steps of scoring a WGHT block, whether its inputs come as a row or one by one. */
#ifndef EB_WEIGHT_SUMS_H
#define EB_WEIGHT_SUMS_H

#include "table.h"
#include "vector/vector.h"

EB_INLINE void eb_clear_sums(float *sums, uint32_t columns) {
    for (uint32_t column = 0; column < columns; column += EB_LANES) {
        eb_store_aligned(sums + column, eb_splat(0.0f));
    }
}

/* Adds a row of costs times the float with these bits. */
EB_INLINE void eb_add_to_sums(eb_scoring *scoring, float *sums, uint32_t columns,
                              const uint16_t *costs, uint32_t bits) {
    const uint32_t size = bits & ~EB_SIGN_BIT;
    if (size - 1 < eb_bits_of(EB_LARGEST_COUNT)) {
        const eb_vec times = eb_splat(eb_float_of(bits));
        const float *end = sums + columns;
        do {
            eb_store_aligned(sums, eb_mul_add(eb_load_aligned(sums), times, eb_load_u16(costs)));
            costs += EB_LANES;
        } while ((sums += EB_LANES) < end);
    } else if (EB_UNLIKELY(size != 0)) {
        scoring->missing += !eb_is_finite(size);
        scoring->out_of_range += (uint32_t)eb_is_finite(size);
    }
}

EB_INLINE void eb_score_sums(const eb_table *table, const float *sums, uint32_t columns,
                             eb_scoring *scoring) {
    float least = sums[0];
    for (uint32_t column = 1; column < columns; column++) {
        least = sums[column] < least ? sums[column] : least;
    }
    for (uint32_t column = 0; column < columns; column++) {
        const float cost = (sums[column] - least) * eb_float_of(table->detail);
        int32_t whole = EB_MAX_FLOAT_COST;
        if (cost < (float)EB_MAX_FLOAT_COST) { /* rounded up, so that no lead becomes a tie */
            whole = (int32_t)cost + (cost > (float)(int32_t)cost);
        }
        scoring->scores[column] = scoring->so_far[column] - whole;
    }
}

#endif
