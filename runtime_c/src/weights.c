/* Counts times 16-bit costs: multinomial and complement likelihoods. */
#include "sections.h"
#include "table.h"
#include "vector/vector.h"

#define LARGEST_UNIT 1e6f /* with EB_LARGEST_COUNT, keeps every sum finite */

EB_COLD int eb_weights_are_sound(const eb_model *model, eb_section section) {
    const eb_table *table = (const eb_table *)section.data;
    uint32_t room = 0;
    return eb_rows_are_sound(model, section, 0, &room) && table->cost_bits == 16 &&
           room == table->count * table->stride && table->detail <= eb_bits_of(LARGEST_UNIT);
}

EB_INLINE void add_row(float *sums, const float *end, const uint16_t *costs, float count) {
    const eb_vec times = eb_splat(count);
    do {
        eb_store_aligned(sums, eb_mul_add(eb_load_aligned(sums), times, eb_load_u16(costs)));
        costs += EB_LANES;
    } while ((sums += EB_LANES) < end);
}

void eb_score_weights(const eb_table *table, uint32_t columns, eb_scoring *scoring) {
    const eb_word *inputs = (const eb_word *)scoring->inputs;
    const uint16_t *costs = (const uint16_t *)(const void *)(table + 1);
    const size_t costs_per_row = table->stride / 2;
    float *sums = scoring->scratch;
    for (uint32_t column = 0; column < columns; column += EB_LANES) {
        eb_store_aligned(sums + column, eb_splat(0.0f));
    }
    for (const eb_word *end = inputs + table->count; inputs != end;
         inputs++, costs += costs_per_row) {
        const uint32_t size = *inputs & ~EB_SIGN_BIT;
        if (size - 1 < eb_bits_of(EB_LARGEST_COUNT)) {
            add_row(sums, sums + columns, costs, eb_float_of(*inputs));
        } else if (EB_UNLIKELY(size != 0)) {
            scoring->missing += !eb_is_finite(size);
            scoring->out_of_range += (uint32_t)eb_is_finite(size);
        }
    }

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
