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

void eb_score_weights(const eb_table *table, uint32_t columns, eb_scoring *scoring) {
    const eb_word *inputs = (const eb_word *)scoring->inputs;
    const uint16_t *costs = (const uint16_t *)(const void *)(table + 1);
    const size_t costs_per_row = table->stride / 2;
    float *sums = scoring->scratch;
    eb_clear_sums(sums, columns);
    for (const eb_word *end = inputs + table->count; inputs != end;
         inputs++, costs += costs_per_row) {
        eb_add_to_sums(scoring, sums, columns, costs, *inputs);
    }
    eb_score_sums(table, sums, columns, scoring);
}
