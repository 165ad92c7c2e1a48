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
    const eb_word *inputs = (const eb_word *)scoring->inputs;
    const uint32_t stride = table->stride;
    uint32_t *rows = scoring->rows;
    uint32_t row = stride;
    for (uint32_t i = 0, count = table->count; i < count; i++, row += 2 * stride) {
        rows[i] = eb_value_key(inputs[i]) > thresholds[i] ? row + stride : row;
        if (EB_UNLIKELY(!eb_is_finite(inputs[i]))) {
            rows[i] = EB_DROPPED_ROW;
            scoring->missing++;
        }
    }
    eb_subtract_rows(scoring, eb_bernoulli_rows(table), table);
}
