#include "order_spectrum.h"
#include "fft.h"
#include "vector/channels.h"

/* The median of noise, near enough, comes from two means: lines are clipped before the second. */
#define CLIP_OVER_MEAN (6 * EB_DB)
#define MEDIAN_OVER_MEAN (11 * EB_DB / 10)
#define LIFT_DB 382.36f /* the level of a power of 1 */

/* Within 0.03 dB. A float's bits are its logarithm but for a parabola between powers of two. */
EB_INLINE eb_uvec level_of(eb_vec power) {
    const eb_uvec octaves = eb_as_bits(power) >> 11, part = octaves & 4095u;
    return (octaves + (part * (4096u - part) * 355u >> 22)) * 3083u >> 14;
}

static void stretch(float *cells, uint32_t count) {
    cells[count] = cells[count - 1];
    for (uint32_t i = EB_CELLS - 1, at = i * count; i > 0; i--, at -= count) {
        const float *from = cells + at / EB_CELLS;
        const float part = (float)(at % EB_CELLS) * (1.0f / EB_CELLS);
        cells[i] = from[0] + eb_product(part, from[1] - from[0]);
    }
}

/* The falling half of a Hann window is one minus the rising half. */
EB_OUTLINE void taper(float *cells, const float *hann, float mean) {
    float *falling = cells + EB_CELLS / 2;
    const float *first = cells, *second = falling;
    for (const float *end = falling; first != end;) {
        eb_vec v[4], weight[4];
        eb_load_quad(&hann, weight, 1);
        eb_load_quad(&first, v, 0);
        EB_UNROLL
        for (int i = 0; i < 4; i++) {
            v[i] = eb_mul(eb_sub(v[i], eb_splat(mean)), weight[i]);
        }
        eb_store_quad(&cells, v);
        eb_load_quad(&second, v, 0);
        EB_UNROLL
        for (int i = 0; i < 4; i++) {
            v[i] = eb_sub(v[i], eb_splat(mean));
            v[i] = eb_mul_sub(v[i], v[i], weight[i]);
        }
        eb_store_quad(&falling, v);
    }
}

void eb_order_levels(const eb_fft *fft, float *cells, uint32_t count, float mean, float *power,
                     int32_t bins) {
    if (count < EB_CELLS) {
        stretch(cells, count);
    }
    taper(cells, fft->hann, mean);
    eb_fft_power(fft, cells, power);
    power[-1] = power[0];
    const float *from = power - 1;
    for (const float *end = cells + bins; cells < end;) {
        eb_vec v[4];
        eb_load_quad(&from, v, 0);
        EB_UNROLL
        for (int i = 0; i < 4; i++, cells += EB_LANES) {
            eb_store_words(cells, level_of(v[i]));
        }
    }
}

EB_INLINE int32_t clipped_mean(const eb_level *levels, int32_t ceiling, int clips) {
    eb_uvec sum = eb_usplat(0);
    EB_UNROLL
    for (int i = 0; i < EB_FLOOR_BINS; i += EB_LANES) {
        const eb_uvec level = eb_load_words(levels + i);
        sum += clips ? eb_min_signed(level, eb_usplat((uint32_t)ceiling)) : level;
    }
    return (int32_t)(eb_lanes_sum(sum) / EB_FLOOR_BINS);
}

/* Between the points the floor is a straight line, and beyond them level. */
int32_t eb_floor_at(const int32_t floor[EB_FLOOR_POINTS], int32_t bin) {
    const int32_t along = bin < EB_FLOOR_BINS / 2 ? 0 : bin - EB_FLOOR_BINS / 2;
    const int32_t *left = floor + along / EB_FLOOR_BINS;
    const int32_t rise = left == floor + EB_FLOOR_POINTS - 1 ? 0 : left[1] - left[0];
    return (*left * EB_FLOOR_BINS + rise * (along % EB_FLOOR_BINS)) / EB_FLOOR_BINS;
}

EB_OUTLINE void subtract_line(const eb_level *levels, int32_t count, int32_t start, int32_t rise,
                              eb_level *heights) {
    eb_uvec line = (uint32_t)(start * EB_FLOOR_BINS) + eb_lane_numbers() * (uint32_t)rise;
    const eb_uvec step = eb_usplat((uint32_t)(rise * EB_LANES));
    for (const eb_level *end = levels + count; levels != end;) {
        const eb_uvec height = eb_load_words(levels) - line / EB_FLOOR_BINS;
        eb_store_words(heights, eb_max_signed(height, eb_usplat(0)));
        levels += EB_LANES, heights += EB_LANES, line += step;
    }
}

void eb_heights_over_floor(const eb_level *levels, int32_t floor[EB_FLOOR_POINTS],
                           eb_level *heights) {
    for (int i = 0; i < EB_FLOOR_POINTS; i++) {
        const eb_level *part = levels + i * EB_FLOOR_BINS;
        floor[i] = clipped_mean(part, clipped_mean(part, 0, 0) + CLIP_OVER_MEAN, 1);
        floor[i] += MEDIAN_OVER_MEAN;
    }
    int32_t at = EB_FLOOR_BINS / 2;
    subtract_line(levels, at, floor[0], 0, heights);
    for (int i = 0; i < EB_FLOOR_POINTS - 1; i++, at += EB_FLOOR_BINS) {
        subtract_line(levels + at, EB_FLOOR_BINS, floor[i], floor[i + 1] - floor[i], heights + at);
    }
    subtract_line(levels + at, EB_BINS - at, floor[EB_FLOOR_POINTS - 1], 0, heights + at);
}

static int32_t floor_around(const eb_level *middle, int32_t half) {
    int32_t sum = 0;
    for (int32_t i = -half; i <= half; i++) {
        sum += middle[i];
    }
    const int32_t ceiling = sum / (2 * half + 1) + CLIP_OVER_MEAN;
    for (int32_t i = -half; i <= half; i++) {
        sum -= middle[i] > ceiling ? middle[i] - ceiling : 0;
    }
    return sum / (2 * half + 1) + MEDIAN_OVER_MEAN;
}

float eb_vertex(const eb_level *at) {
    const int32_t before = at[-1], after = at[1];
    return (float)(before - after) / (float)(2 * (before - 2 * *at + after));
}

eb_peak eb_find_peak(const eb_level *levels, float centre, float reach, float turns) {
    const eb_level *middle = levels + (int32_t)(centre + 0.5f);
    eb_peak peak = {centre, 0.0f, eb_in_db(*middle) - LIFT_DB};
    int32_t top = 0;
    for (int32_t k = (int32_t)(centre - reach); k < (int32_t)(centre + reach) + 2; k++) {
        const int32_t level = levels[k];
        if (!eb_is_peak(levels + k) || level <= top) {
            continue;
        }
        const float shift = eb_vertex(levels + k);
        if (eb_distance((float)k + shift, centre) <= reach) {
            top = level;
            peak.bin = (float)k + shift;
            peak.level =
                eb_in_db(level) - LIFT_DB +
                eb_product(eb_in_db(levels[k + 1] - levels[k - 1]), eb_product(shift, 0.25f));
        }
    }
    top = top == 0 ? 0 : top - floor_around(middle, (int32_t)turns / 2);
    peak.height = top > 0 ? eb_in_db(top) : 0.0f;
    peak.bin = top > 0 ? peak.bin : centre;
    return peak;
}
