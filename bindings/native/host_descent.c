#include "host_descent.h"
#include "edgebayes.h"

#include <math.h>

static void softmax(float *scores, size_t count) {
    float best = -INFINITY, total = 0.0f;
    for (size_t i = 0; i < count; i++) {
        best = scores[i] > best ? scores[i] : best;
    }
    for (size_t i = 0; i < count; i++) {
        total += scores[i] = expf(scores[i] - best);
    }
    for (size_t i = 0; i < count; i++) {
        scores[i] /= total;
    }
}

void host_descend(host_examples examples, const int32_t *order, size_t steps, const int32_t *firsts,
                  host_entry *entries, float dropout, int32_t constants, int32_t *kept) {
    const uint64_t least_kept = (uint64_t)((double)dropout * 0x1p64);
    uint64_t random = steps;
    float scores[EB_MAX_COLUMNS];
    for (size_t step = 0; step < steps; step++) {
        const size_t row = (size_t)order[step];
        int32_t *end = kept;
        for (int32_t at = examples.starts[row]; at < examples.starts[row + 1]; at++) {
            random = random * 6364136223846793005u + 1442695040888963407u;
            *end = at;
            end += (random >= least_kept) | (examples.terms[at] < constants);
        }

        for (size_t i = 0; i < examples.class_count; i++) {
            scores[i] = examples.offsets[row * examples.offset_stride + i];
        }
        for (const int32_t *at = kept; at != end; at++) {
            const int32_t *first = firsts + examples.terms[*at];
            const float value = examples.values[*at];
            for (const host_entry *one = entries + first[0]; one != entries + first[1]; one++) {
                scores[one->class_index] += value * one->weight;
            }
        }
        softmax(scores, examples.class_count);
        scores[examples.classes[row]] -= 1.0f;

        const float pace = 1.0f - (float)step / (float)steps;
        for (const int32_t *at = kept; at != end; at++) {
            const int32_t *first = firsts + examples.terms[*at];
            const float value = examples.values[*at] * examples.weights[row];
            for (host_entry *one = entries + first[0]; one != entries + first[1]; one++) {
                const float slope = value * scores[one->class_index] + one->decay * one->weight;
                one->squares += slope * slope;
                one->weight -= pace * one->rate * slope / sqrtf(one->squares);
            }
        }
    }
}
