#include "whitening.h"
#include "vector/channels.h"

#define TAPS (EB_LAGS + 3)
#define BLOCKS_PER_LESSON 8u
#define LESSONS_KEPT 8u
#define RIDGE 1.00001f /* whitens by at most 50 dB, which keeps the recursion stable in float32 */
#define QUADS 4        /* of outputs that share each tap */

EB_INLINE void add_products(const float **left, const float **right, eb_sum *sum) {
    eb_vec a[4], b[4];
    eb_load_quad(left, a, 0);
    eb_load_quad(right, b, 1);
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        sum->part[i % EB_SUM_VECTORS] = eb_mul_add(sum->part[i % EB_SUM_VECTORS], a[i], b[i]);
    }
    eb_settle_channels(sum);
}

EB_OUTLINE float block_dot(const float *left, const float *right) {
    eb_sum sum = eb_sum_zero();
    for (const float *end = left + EB_BLOCK; left != end;) {
        add_products(&left, &right, &sum);
        add_products(&left, &right, &sum);
        add_products(&left, &right, &sum);
        add_products(&left, &right, &sum);
    }
    return eb_sum_total(sum);
}

/* Levinson's recursion. `taps` comes in as zeros. */
static void solve(const float *correlation, float *taps) {
    float error = eb_product(correlation[0], RIDGE);
    taps[0] = 1.0f;
    for (int order = 1; order <= EB_LAGS; order++) {
        float dot = 0.0f;
        for (int i = 0; i < order; i++) {
            dot += eb_product(taps[i], correlation[order - i]);
        }
        const float reflection = -dot / error;
        const float kept = 1.0f - eb_product(reflection, reflection);
        if (!(kept > 0.0f)) {
            return;
        }
        for (int low = 0, high = order; low <= high; low++, high--) {
            const float a = taps[low], b = taps[high];
            taps[low] = a + eb_product(reflection, b);
            taps[high] = b + eb_product(reflection, a);
        }
        error = eb_product(error, kept);
    }
}

static void learn(eb_whitening *state, const float *differences, const float *hann,
                  float *tapered) {
    for (int i = 0; i < EB_BLOCK; i += EB_LANES) {
        eb_store_aligned(tapered + i,
                         eb_mul(eb_load_aligned(differences + i), eb_load_aligned(hann + i)));
    }
    for (int i = 0; i < EB_PAST; i += EB_LANES) {
        eb_store(tapered + EB_BLOCK + i, eb_splat(0.0f));
    }
    const float energy = block_dot(tapered, tapered);
    if (!(energy > 0.0f)) {
        return;
    }
    state->lessons += state->lessons < LESSONS_KEPT;
    state->correlation[0] = 1.0f;
    for (int lag = 1; lag <= EB_LAGS; lag++) {
        /* Over the energy, so that a knock counts as one block like any other. */
        const float seen = block_dot(tapered, tapered + lag) / energy;
        state->correlation[lag] += (seen - state->correlation[lag]) / (float)state->lessons;
    }
    for (int i = 0; i < EB_PAST; i += EB_LANES) {
        eb_store(state->taps + i, eb_splat(0.0f));
    }
    solve(state->correlation, state->taps);
    for (int i = TAPS - 1; i >= 2; i--) {
        state->taps[i] -= state->taps[i - 2];
    }
}

EB_INLINE void apply_tap(const float **from, eb_vec tap, eb_vec sums[4], int is_first) {
    eb_vec v[4];
    eb_load_quad(from, v, 1);
    EB_UNROLL
    for (int i = 0; i < 4; i++) {
        sums[i] = is_first ? v[i] : eb_mul_add(sums[i], v[i], tap);
    }
    eb_settle_quad(sums);
}

EB_INLINE void apply_tap_to_all(const float *from, float tap, eb_vec sums[QUADS][4], int is_first) {
    EB_UNROLL
    for (int quad = 0; quad < QUADS; quad++) {
        apply_tap(&from, eb_splat(tap), sums[quad], is_first);
    }
}

EB_OUTLINE void filter(const float *taps, const float *differences, float *white) {
    for (const float *end = white + EB_BLOCK; white != end; differences += QUADS * EB_QUAD) {
        eb_vec sums[QUADS][4];
        apply_tap_to_all(differences, 1.0f, sums, 1);
        for (int i = 1; i < TAPS; i += 2) {
            apply_tap_to_all(differences - i, taps[i], sums, 0);
            apply_tap_to_all(differences - i - 1, taps[i + 1], sums, 0);
        }
        EB_UNROLL
        for (int quad = 0; quad < QUADS; quad++) {
            eb_store_quad(&white, sums[quad]);
        }
    }
}

/* Removes the sensor's offset and tilts the rotor's lines down. The first one is left wrong. */
EB_OUTLINE void differentiate(const float *samples, float *differences) {
    const float *before = samples - 1;
    for (const float *end = samples + EB_BLOCK; samples != end;) {
        eb_vec now[4], then[4];
        eb_load_quad(&samples, now, 0);
        eb_load_quad(&before, then, 1);
        EB_UNROLL
        for (int i = 0; i < 4; i++) {
            now[i] = eb_sub(now[i], then[i]);
        }
        eb_store_quad(&differences, now);
    }
}

void eb_whiten(eb_whitening *state, const float *samples, const float *hann, float *scratch,
               float *white) {
    float *differences = scratch + EB_PAST;
    const int is_first = state->blocks == 0;
    differentiate(samples, differences);
    differences[0] = is_first ? 0.0f : samples[0] - state->last_sample;
    state->last_sample = samples[EB_BLOCK - 1];
    for (int i = 0; i < EB_PAST; i += EB_LANES) {
        eb_store_aligned(scratch + i, eb_load_aligned(state->past + i));
        eb_store_aligned(state->past + i, eb_load_aligned(scratch + EB_BLOCK + i));
    }
    state->blocks = state->blocks % BLOCKS_PER_LESSON + 1;
    if (state->blocks == 1 && hann != NULL) {
        learn(state, differences, hann, differences + EB_BLOCK);
    }
    filter(state->taps, differences, white);
    for (int i = 0; is_first && i < EB_PAST; i += EB_LANES) {
        eb_store(white + i, eb_splat(0.0f)); /* the filter has no past yet */
    }
}
