/* Counts times 16-bit costs: multinomial and complement likelihoods. */
#include "sections.h"
#include "weight_sums.h"

#define LARGEST_UNIT 1e6f /* with EB_LARGEST_COUNT, keeps every sum finite */

EB_COLD int eb_weights_are_sound(const eb_model *model, eb_section section) {
    const eb_table *table = (const eb_table *)section.data;
    uint32_t room = 0;
    return eb_rows_are_sound(model, section, 0, &room) && table->cost_bits == 16 &&
           room == table->count * table->stride && table->detail <= eb_bits_of(LARGEST_UNIT);
}

/* A vector's worth of rows, in order, with the sums loaded once for all. */
EB_INLINE void add_weighted_rows(float *sums, uint32_t columns, const uint16_t *costs,
                                 size_t costs_per_row, const float *counts) {
    eb_vec times[EB_LANES];
    EB_UNROLL
    for (size_t i = 0; i < EB_LANES; i++) {
        times[i] = eb_splat(counts[i]);
    }
    const float *end = sums + columns;
    do {
        eb_vec sum = eb_load_aligned(sums);
        EB_UNROLL
        for (size_t i = 0; i < EB_LANES; i++) {
            sum = eb_mul_add(sum, times[i], eb_load_u16(costs + i * costs_per_row));
        }
        eb_store_aligned(sums, sum);
        costs += EB_LANES;
    } while ((sums += EB_LANES) < end);
}

void eb_score_weights(const eb_table *table, uint32_t columns, eb_scoring *scoring) {
    const float *inputs = scoring->inputs, *end = inputs + table->count;
    const uint16_t *costs = (const uint16_t *)(const void *)(table + 1);
    const size_t costs_per_row = table->stride / 2;
    float *sums = scoring->scratch;
    eb_clear_sums(sums, columns);
    /* Adding 0 changes no bit, so whole vectors need no test for it. */
    for (; EB_LANES > 1 && end - inputs >= EB_LANES; inputs += EB_LANES) {
        const int32_t largest = eb_lanes_max(eb_load_few(inputs, EB_LANES) & ~EB_SIGN_BIT);
        if (EB_UNLIKELY((uint32_t)largest > eb_bits_of(EB_LARGEST_COUNT))) {
            break;
        }
        if (largest != 0) {
            add_weighted_rows(sums, columns, costs, costs_per_row, inputs);
        }
        costs += EB_LANES * costs_per_row;
    }
    for (; inputs != end; inputs++, costs += costs_per_row) {
        eb_add_to_sums(scoring, sums, columns, costs, *(const eb_word *)inputs);
    }
    eb_score_sums(table, sums, columns, scoring);
}
