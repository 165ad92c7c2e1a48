#include "velocity.h"
#include "vector/channels.h"

#define SETTLINGS_PER_SECOND 3u

/* The decimator sums under a triangle, whose nulls fall on what would alias to the lowest
 * frequencies. Summing twice gives its slopes with no multiplication per sample. */
EB_INLINE float close_triangle(float sum, float sum_of_sums, float width, float *risen) {
    const float whole = *risen + sum_of_sums;
    *risen = eb_product(sum, width) - sum_of_sums;
    return whole;
}

EB_INLINE void decimate_whole(const float *samples, uint32_t every, uint32_t steps, float offset,
                              float *risen, float *to) {
    for (const float *end = to + steps; to != end; samples += every) {
        float sum = samples[0], sum_of_sums = sum;
        for (uint32_t i = 1; i < every; i++) {
            sum += samples[i];
            sum_of_sums += sum;
        }
        *to++ = close_triangle(sum, sum_of_sums, (float)every, risen) - offset;
    }
}

static void gather(eb_velocity *state, const float *samples, uint32_t count) {
    state->gathered += count;
    for (const float *end = samples + count; samples != end; samples++) {
        state->sum += *samples;
        state->sum_of_sums += state->sum;
    }
}

static uint32_t decimate(eb_velocity *state, uint32_t every, const float *samples, uint32_t count,
                         float *to) {
    const float width = (float)every, offset = eb_product(state->offset * width, width);
    const uint32_t head = every - state->gathered;
    gather(state, samples, head < count ? head : count);
    if (head > count) {
        return 0;
    }
    float risen = state->risen;
    *to++ = close_triangle(state->sum, state->sum_of_sums, width, &risen) - offset;
    const uint32_t steps = (count - head) / every, used = head + steps * every;
    /* As constants, the narrow widths need no inner loop. */
    if (every == 2) {
        decimate_whole(samples + head, 2, steps, offset, &risen, to);
    } else if (every == 3) {
        decimate_whole(samples + head, 3, steps, offset, &risen, to);
    } else {
        decimate_whole(samples + head, every, steps, offset, &risen, to);
    }
    state->risen = risen;
    state->sum = state->sum_of_sums = 0.0f;
    state->gathered = 0;
    gather(state, samples + used, count - used);
    return 1 + steps;
}

/* Four biquads in a row. Each works on the last output of the one before, so all run at once. */
EB_OUTLINE float filtered_squares(eb_velocity *state, const eb_orders *orders, const float *from,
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
        const float width = (float)orders->velocity_every;
        state->offset = mean;
        state->risen = mean * (width * (width - 1.0f) / 2); /* as if it had always been there */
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
