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

/* The same for a width of 2 or 3, a vector of steps at a time. Returns how many it has done. */
EB_INLINE uint32_t decimate_narrow(const float *samples, int every, uint32_t steps, float offset,
                                   float *risen, float *to) {
    eb_vec last = eb_splat(*risen);
    steps -= steps % EB_LANES;
    for (const float *end = to + steps; to != end; to += EB_LANES, samples += every * EB_LANES) {
        eb_vec v[3];
        eb_load_axes(samples, every, v);
        eb_vec sum = v[0], sum_of_sums = sum;
        EB_UNROLL
        for (int i = 1; i < every; i++) {
            sum = eb_add(sum, v[i]);
            sum_of_sums = eb_add(sum_of_sums, sum);
        }
        const eb_vec rise = eb_sub(eb_mul(sum, eb_splat((float)every)), sum_of_sums);
        eb_store(to, eb_sub(eb_add(eb_lanes_before(last, rise), sum_of_sums), eb_splat(offset)));
        last = rise;
    }
    *risen = eb_last_lane(last);
    return steps;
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
    const uint32_t done = every == 2 ? decimate_narrow(samples + head, 2, steps, offset, &risen, to)
                          : every == 3
                              ? decimate_narrow(samples + head, 3, steps, offset, &risen, to)
                              : 0;
    decimate_whole(samples + head + done * every, every, steps - done, offset, &risen, to + done);
    state->risen = risen;
    state->sum = state->sum_of_sums = 0.0f;
    state->gathered = 0;
    gather(state, samples + used, count - used);
    return 1 + steps;
}

typedef struct {
    eb_channels zeros[2], poles[2], near, far, out;
    eb_vec squares;
} eb_cascade;

/* Four biquads in a row. Each works on the last output of the one before, so all run at once. */
EB_INLINE void step_cascade(eb_cascade *c, const float **from) {
    const eb_channels in = eb_shift_channels(eb_load_splat(from), c->out);
    EB_EACH_PART(i) {
        const eb_vec out = eb_add(in.part[i], c->near.part[i]);
        const eb_vec fed = eb_mul_add(c->far.part[i], in.part[i], c->zeros[0].part[i]);
        c->near.part[i] = eb_mul_add(fed, out, c->poles[0].part[i]);
        c->far.part[i] =
            eb_mul_add(eb_mul(in.part[i], c->zeros[1].part[i]), out, c->poles[1].part[i]);
        c->out.part[i] = out;
    }
    const eb_vec last = c->out.part[EB_SUM_VECTORS - 1];
    c->squares = eb_mul_add(c->squares, last, last);
}

EB_OUTLINE float filtered_squares(eb_velocity *state, const eb_orders *orders, const float *from,
                                  uint32_t count) {
    eb_cascade cascade = {
        {eb_load_channels(orders->velocity_zeros[0]), eb_load_channels(orders->velocity_zeros[1])},
        {eb_load_channels(orders->velocity_poles[0]), eb_load_channels(orders->velocity_poles[1])},
        eb_load_channels(state->delays[0]),
        eb_load_channels(state->delays[1]),
        eb_load_channels(state->outputs),
        eb_splat(0.0f)};
    const float *end = from + count;
    if (count % 2 != 0) {
        step_cascade(&cascade, &from);
    }
    while (from != end) {
        step_cascade(&cascade, &from);
        step_cascade(&cascade, &from);
    }
    eb_store_channels(state->delays[0], cascade.near);
    eb_store_channels(state->delays[1], cascade.far);
    eb_store_channels(state->outputs, cascade.out);
    return eb_last_lane(cascade.squares);
}

void eb_velocity_add(eb_velocity *state, const eb_orders *orders, const float *samples,
                     uint32_t count, float mean, float *scratch) {
    if (state->settled_samples == 0) {
        const float width = (float)orders->velocity_every;
        state->offset = mean;
        /* As if the offset had always been there. */
        state->risen = eb_product(mean, width * (width - 1.0f) / 2);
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
