/* Tables of two rows: a value is above its threshold, or not. */
#include "sections.h"
#include "table.h"

EB_COLD int eb_bernoulli_is_sound(const eb_model *model, eb_section section) {
    const eb_table *table = (const eb_table *)section.data;
    uint32_t room = 0;
    return eb_rows_are_sound(model, section, sizeof(int32_t) * eb_round_up(table->count, 4),
                             &room) &&
           room == (2 * table->count + 1) * table->stride;
}

void eb_score_bernoulli(const eb_table *table, eb_scoring *scoring) {
    const int32_t *thresholds = eb_threshold_keys(table);
    const float *inputs = scoring->inputs, *last = inputs + table->count;
    const uint32_t odd_numbers[4] = {1, 3, 5, 7}, stride = table->stride;
    eb_uvec lower_rows = eb_load_few(odd_numbers, EB_LANES) * stride, are_present = eb_usplat(~0u);
    uint32_t *rows = scoring->rows;
    do {
        const eb_uvec bits = eb_load_few(inputs, (size_t)(last - inputs));
        const eb_uvec is_above = eb_is_above(eb_value_keys(bits), eb_load_words(thresholds));
        eb_store_next(&rows, eb_drop_outside(lower_rows + (is_above & stride), &are_present,
                                             bits << 1, eb_usplat(EB_EXPONENT_BITS << 1)));
        lower_rows += 2 * EB_LANES * stride;
        thresholds += EB_LANES;
    } while ((inputs += EB_LANES) < last);
    for (size_t i = eb_all_set(are_present) ? 0 : table->count; i-- > 0;) {
        scoring->missing += scoring->rows[i] == EB_DROPPED_ROW;
    }
    eb_subtract_rows(scoring, eb_bernoulli_rows(table), table);
}
