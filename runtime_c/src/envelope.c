#include "envelope.h"
#include "vector/channels.h"

typedef struct {
    eb_channels poles[2], delays[2], sum, sum_of_sums;
    float raw_sum, raw_sum_of_sums;
} eb_bank;

EB_INLINE void take_sample(eb_bank *bank, float raw, float white) {
    EB_EACH_PART(i) {
        const eb_vec out = eb_add(eb_splat(white), bank->delays[0].part[i]);
        bank->delays[0].part[i] = eb_mul_add(bank->delays[1].part[i], out, bank->poles[0].part[i]);
        bank->delays[1].part[i] = eb_mul(out, bank->poles[1].part[i]);
        bank->sum.part[i] = eb_mul_add(bank->sum.part[i], out, out);
        bank->sum_of_sums.part[i] = eb_add(bank->sum_of_sums.part[i], bank->sum.part[i]);
    }
    bank->raw_sum += raw;
    bank->raw_sum_of_sums += bank->raw_sum;
}

/* The rising slope of these samples belongs to the next cell, the rest of them to this one. */
EB_INLINE void finish_cell(eb_envelope *state, eb_bank *bank, eb_cells *cells, uint32_t index) {
    const float end = eb_product((float)state->angle, 1.0f / EB_WHOLE_CELL);
    const float step = (float)state->step * (1.0f / EB_WHOLE_CELL);
    const float length = (float)state->length;
    const float weight_risen = eb_product(length, end - eb_product(step, (length + 1.0f) * 0.5f));
    const float scale = 1.0f / (state->weight_risen + (length - weight_risen));
    state->weight_risen = weight_risen;

    const float raw_risen =
        eb_product(bank->raw_sum, end) - eb_product(bank->raw_sum_of_sums, step);
    cells->raw[index] = (state->raw_risen + (bank->raw_sum - raw_risen)) * scale;
    state->raw_risen = raw_risen;
    bank->raw_sum = bank->raw_sum_of_sums = 0.0f;

    eb_channels cell;
    EB_EACH_PART(i) {
        const eb_vec risen = eb_mul_sub(eb_mul(bank->sum.part[i], eb_splat(end)),
                                        bank->sum_of_sums.part[i], eb_splat(step));
        const eb_vec fallen = eb_sub(bank->sum.part[i], risen);
        cell.part[i] = eb_mul(eb_add(eb_load_aligned(state->risen + i), fallen), eb_splat(scale));
        eb_store_aligned(state->risen + i, risen);
    }
    eb_store_codes(cells->envelopes[0] + index, cells->envelopes[1] + index, cell);
    bank->sum = bank->sum_of_sums = eb_sum_zero();
}

uint32_t eb_envelope_cells(eb_envelope *state, const eb_orders *orders, const float *raw,
                           const float *white, uint32_t count, uint32_t step, eb_cells *cells,
                           uint32_t filled) {
    eb_bank bank = {
        {eb_load_channels(orders->envelope_poles[0]), eb_load_channels(orders->envelope_poles[1])},
        {eb_load_channels(state->delays[0]), eb_load_channels(state->delays[1])},
        eb_load_channels(state->sum),
        eb_load_channels(state->sum_of_sums),
        state->raw_sum,
        state->raw_sum_of_sums};
    uint32_t left = state->left;
    do {
        if (left == 0) { /* a new speed waits for a new cell */
            const uint32_t angle = state->angle % EB_WHOLE_CELL;
            state->length = left = (EB_WHOLE_CELL - 1 - angle) / step + 1;
            state->angle = angle + left * step;
            state->step = step;
        }
        const uint32_t run = left < count ? left : count;
        const float *end = raw + run;
        do {
            take_sample(&bank, *raw++, *white++);
        } while (raw != end);
        count -= run, left -= run;
        if (left == 0) {
            finish_cell(state, &bank, cells, filled++);
        }
    } while (count != 0 && filled != EB_CELLS);
    state->left = left;
    eb_store_channels(state->delays[0], bank.delays[0]);
    eb_store_channels(state->delays[1], bank.delays[1]);
    eb_store_channels(state->sum, bank.sum);
    eb_store_channels(state->sum_of_sums, bank.sum_of_sums);
    state->raw_sum = bank.raw_sum;
    state->raw_sum_of_sums = bank.raw_sum_of_sums;
    return filled;
}
