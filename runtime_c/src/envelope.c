#include "envelope.h"
#include "vector/channels.h"

typedef struct {
    eb_channels poles[2], delays[2], sum, sum_of_sums;
    float raw_sum, raw_sum_of_sums;
} eb_bank;

typedef struct {
    eb_channels envelopes;
    float raw, weight;
} eb_slopes;

EB_INLINE void filter_sample(eb_bank *bank, const float **raw, const float **white) {
    const eb_vec in = eb_load_splat(white);
    EB_EACH_PART(i) {
        const eb_vec out = eb_add(in, bank->delays[0].part[i]);
        bank->delays[0].part[i] = eb_mul_add(bank->delays[1].part[i], out, bank->poles[0].part[i]);
        bank->delays[1].part[i] = eb_mul(out, bank->poles[1].part[i]);
        bank->sum.part[i] = eb_mul_add(bank->sum.part[i], out, out);
        bank->sum_of_sums.part[i] = eb_add(bank->sum_of_sums.part[i], bank->sum.part[i]);
    }
    bank->raw_sum += *(*raw)++;
    bank->raw_sum_of_sums += bank->raw_sum;
}

EB_INLINE void filter_samples(eb_bank *bank, const float **raw, const float **white, size_t count) {
    const float *end = *raw + count;
    if (count % 2 != 0) {
        filter_sample(bank, raw, white);
    }
    while (*raw != end) {
        filter_sample(bank, raw, white);
        filter_sample(bank, raw, white);
    }
}

/* The rising slope of these samples belongs to the next cell, the rest of them to this one. Angles
 * are in steps here, so `end` is how many samples ago the cell began. */
EB_INLINE void finish_cell(eb_slopes *risen, eb_bank *bank, float end, float length, float period,
                           float *raw_cell, uint32_t *codes) {
    const float weight = eb_product(length, end - eb_product(length + 1.0f, 0.5f));
    const float scale = 1.0f / (risen->weight + (eb_product(length, period) - weight));
    const float raw = eb_product(bank->raw_sum, end) - bank->raw_sum_of_sums;
    *raw_cell = (risen->raw + (eb_product(bank->raw_sum, period) - raw)) * scale;
    risen->weight = weight;
    risen->raw = raw;

    eb_channels cell;
    EB_EACH_PART(i) {
        const eb_vec sum = bank->sum.part[i];
        const eb_vec rise = eb_sub(eb_mul(sum, eb_splat(end)), bank->sum_of_sums.part[i]);
        const eb_vec both = eb_mul_add(risen->envelopes.part[i], sum, eb_splat(period));
        cell.part[i] = eb_mul(eb_sub(both, rise), eb_splat(scale));
        risen->envelopes.part[i] = rise;
    }
    eb_store_codes(codes, codes + EB_CELLS, cell);
    bank->sum = bank->sum_of_sums = eb_sum_zero();
    bank->raw_sum = bank->raw_sum_of_sums = 0.0f;
}

/* A cell's slopes are drawn for the speed at its end. After a jump they would not fit the samples
 * that it has so far. */
static void forget_cell(eb_envelope *state) {
    eb_store_channels(state->sum, eb_sum_zero());
    eb_store_channels(state->sum_of_sums, eb_sum_zero());
    eb_store_channels(state->risen, eb_sum_zero());
    state->raw_sum = state->raw_sum_of_sums = state->raw_risen = state->weight_risen = 0.0f;
    state->angle = state->taken = 0;
}

uint32_t eb_envelope_cells(eb_envelope *state, const eb_orders *orders, const float *raw,
                           const float *white, uint32_t count, uint32_t step, eb_cells *cells,
                           uint32_t filled) {
    if (step > state->step + state->step / 8 || step < state->step - state->step / 8) {
        forget_cell(state);
    }
    state->step = step;
    eb_bank bank = {
        {eb_load_channels(orders->envelope_poles[0]), eb_load_channels(orders->envelope_poles[1])},
        {eb_load_channels(state->delays[0]), eb_load_channels(state->delays[1])},
        eb_load_channels(state->sum),
        eb_load_channels(state->sum_of_sums),
        state->raw_sum,
        state->raw_sum_of_sums};
    eb_slopes risen = {eb_load_channels(state->risen), state->raw_risen, state->weight_risen};
    const float per_step = 1.0f / (float)step, period = eb_product(per_step, EB_WHOLE_CELL);
    uint32_t angle = state->angle, taken = state->taken;
    size_t cell = filled;
    for (;;) {
        const uint32_t left = (EB_WHOLE_CELL - 1 - angle) / step + 1;
        if (EB_UNLIKELY(left > count)) {
            filter_samples(&bank, &raw, &white, count);
            angle += count * step, taken += count;
            break;
        }
        filter_samples(&bank, &raw, &white, left);
        angle += left * step, count -= left;
        finish_cell(&risen, &bank, eb_product((float)angle, per_step), (float)(taken + left),
                    period, cells->raw + cell, cells->envelopes + cell);
        angle -= EB_WHOLE_CELL, taken = 0;
        if (EB_UNLIKELY(++cell == EB_CELLS)) {
            break;
        }
    }
    eb_store_channels(state->delays[0], bank.delays[0]);
    eb_store_channels(state->delays[1], bank.delays[1]);
    eb_store_channels(state->sum, bank.sum);
    eb_store_channels(state->sum_of_sums, bank.sum_of_sums);
    eb_store_channels(state->risen, risen.envelopes);
    state->raw_sum = bank.raw_sum, state->raw_sum_of_sums = bank.raw_sum_of_sums;
    state->raw_risen = risen.raw, state->weight_risen = risen.weight;
    state->angle = angle, state->taken = taken;
    return (uint32_t)cell;
}
