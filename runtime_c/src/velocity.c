#include "velocity.h"
#include "vector/channels.h"

#define SETTLINGS_PER_SECOND 3u

/* Sums under a triangle, whose nulls fall on what would alias to the lowest frequencies. */
static uint32_t decimate(eb_velocity *state, uint32_t every, const float *samples, uint32_t count,
                         float *to) {
    const float offset = state->offset, width = (float)every;
    float sum = state->sum, sum_of_sums = state->sum_of_sums, risen = state->risen;
    uint32_t left = every - state->gathered, made = 0;
    for (const float *end = samples + count; samples != end;) {
        sum += *samples++ - offset;
        sum_of_sums += sum;
        if (--left == 0) {
            to[made++] = risen + sum_of_sums;
            risen = eb_product(sum, width) - sum_of_sums;
            sum = sum_of_sums = 0.0f;
            left = every;
        }
    }
    state->sum = sum, state->sum_of_sums = sum_of_sums, state->risen = risen;
    state->gathered = every - left;
    return made;
}

/* Four biquads in a row. Each works on the last output of the one before, so all run at once. */
static float filtered_squares(eb_velocity *state, const eb_orders *orders, const float *from,
                              uint32_t count) {
    const eb_channels zeros[2] = {eb_load_channels(orders->velocity_zeros[0]),
                                  eb_load_channels(orders->velocity_zeros[1])};
    const eb_channels poles[2] = {eb_load_channels(orders->velocity_poles[0]),
                                  eb_load_channels(orders->velocity_poles[1])};
    eb_channels near = eb_load_channels(state->delays[0]), far = eb_load_channels(state->delays[1]);
    eb_channels out = eb_load_channels(state->outputs);
    eb_vec squares = eb_splat(0.0f);
    for (const float *end = from + count; from != end; from++) {
        const eb_channels in = eb_shift_channels(*from, out);
        EB_EACH_PART(i) {
            out.part[i] = eb_add(in.part[i], near.part[i]);
            near.part[i] = eb_mul_add(eb_mul_add(far.part[i], in.part[i], zeros[0].part[i]),
                                      out.part[i], poles[0].part[i]);
            far.part[i] =
                eb_mul_add(eb_mul(in.part[i], zeros[1].part[i]), out.part[i], poles[1].part[i]);
        }
        squares = eb_mul_add(squares, out.part[EB_SUM_VECTORS - 1], out.part[EB_SUM_VECTORS - 1]);
    }
    eb_store_channels(state->delays[0], near);
    eb_store_channels(state->delays[1], far);
    eb_store_channels(state->outputs, out);
    return eb_last_lane(squares);
}

void eb_velocity_add(eb_velocity *state, const eb_orders *orders, const float *samples,
                     uint32_t count, float mean, float *scratch) {
    if (state->settled_samples == 0) {
        state->offset = mean;
    }
    const uint32_t steps = decimate(state, orders->velocity_every, samples, count, scratch);
    const float squares = filtered_squares(state, orders, scratch, steps);
    if (state->settled_samples <= orders->sample_rate / SETTLINGS_PER_SECOND) {
        state->settled_samples += count;
    } else {
        state->squares += squares;
        state->steps += steps;
    }
}

/* Newton's method, from half the exponent. */
static float square_root(float value) {
    float root = eb_float_of((eb_bits_of(value) >> 1) + 0x1fc00000u);
    for (int i = 0; i < 3; i++) {
        root = eb_product(root + value / root, 0.5f);
    }
    return root;
}

float eb_velocity_take(eb_velocity *state, const eb_orders *orders) {
    const float rms = square_root(state->squares / (float)(state->steps + (state->steps == 0))) *
                      orders->velocity_gain;
    const int is_known = state->steps != 0 && eb_is_finite(eb_bits_of(rms));
    state->squares = 0.0f;
    state->steps = 0;
    return is_known ? rms : eb_float_of(EB_NAN_BITS);
}
