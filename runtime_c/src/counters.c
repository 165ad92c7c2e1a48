/* Counts answers, and features on the bins that the blob's reference gives. */
#include "edgebayes/counters.h"
#include "format.h"

#define COUNTERS_MAGIC EB_TAG('E', 'B', 'C', 0x1a)
#define REFERENCE_TAG EB_TAG('d', 'r', 'f', 't')
#define REFERENCE_VERSION 1u
#define DEEPEST_SEARCH 4u
#define GOLDEN_TURN 40503u /* of 2^16: falls in step with no period of the input */
#define WATCH_SHIFT 31u
#define WATCH_IN_DECIBELS 32u
#define WATCH_FLAGS 63u
#define NO_EDGE 0xffffu
#define LEVEL_MAGIC 0x47c00000u /* adding it rounds to 1 / 128 */

/* Then the watches. Each input looks at the first `fixed` of them, and at `looks` of the others. */
typedef struct {
    uint16_t version, watched, looks;
    uint8_t fixed, depth;
} eb_reference;

/* A watch is a word of its base and flags, its feature's number, and 2^depth - 1 edges in the order
 * of a heap. Its counts are these, and then 2^depth bins. */
typedef struct {
    uint32_t last, run, level_sum;
    uint16_t levelled, missing;
} eb_feature_counts;

typedef uint16_t EB_MAY_ALIAS eb_half_word;

EB_INLINE size_t watch_bytes(uint32_t depth) { return 4 + ((size_t)2 << depth); }

EB_INLINE size_t counts_bytes(uint32_t depth) {
    return sizeof(eb_feature_counts) + ((size_t)2 << depth);
}

EB_INLINE size_t answer_bytes(const eb_model *model) {
    return sizeof(eb_counters) + eb_round_up(2 * model->class_count, 4);
}

EB_INLINE const eb_reference *reference_in(const eb_model *model, uint32_t offset) {
    return (const eb_reference *)(const void *)((const uint8_t *)model->blob + offset);
}

EB_INLINE const eb_half_word *heap_of(const uint8_t *watch) {
    return (const eb_half_word *)(const void *)(watch + 4);
}

static int reference_is_sound(const eb_model *model, const eb_reference *reference, size_t size) {
    int sound = size >= sizeof *reference && reference->version == REFERENCE_VERSION &&
                reference->depth - 1u < DEEPEST_SEARCH &&
                reference->fixed + reference->looks <= reference->watched &&
                reference->watched * watch_bytes(reference->depth) <= size - sizeof *reference;
    for (size_t i = 0; sound && i < reference->watched; i++) {
        const uint8_t *watch = (const uint8_t *)(reference + 1) + i * watch_bytes(reference->depth);
        sound = heap_of(watch)[0] < model->feature_count;
    }
    return sound;
}

/* Its offset in the blob; 0 if there is none that this runtime can follow. */
EB_COLD static uint32_t find_reference(const eb_model *model) {
    const eb_header *header = (const eb_header *)model->blob;
    const eb_directory_entry *entry = (const eb_directory_entry *)(const void *)(header + 1);
    for (uint32_t i = 0; i < header->section_count; i++, entry++) {
        if (entry->tag == REFERENCE_TAG &&
            reference_is_sound(model, reference_in(model, entry->offset), entry->length)) {
            return entry->offset;
        }
    }
    return 0;
}

EB_COLD size_t eb_counters_bytes(const eb_model *model, size_t features) {
    const uint32_t offset = model->class_count != 0 ? find_reference(model) : 0;
    if (offset == 0) {
        return answer_bytes(model);
    }
    const eb_reference *reference = reference_in(model, offset);
    const size_t watched = features < reference->watched ? features : reference->watched;
    return answer_bytes(model) + watched * counts_bytes(reference->depth);
}

EB_COLD eb_counters *eb_counters_init(const eb_model *model, void *memory, size_t size) {
    size_t bytes = answer_bytes(model);
    if (model->class_count == 0 || memory == NULL || (uintptr_t)memory % 4 != 0 || size < bytes) {
        return NULL;
    }
    const uint32_t offset = find_reference(model);
    const eb_reference *reference = reference_in(model, offset);
    uint16_t watched = 0;
    for (; offset != 0 && watched < reference->watched &&
           size - bytes >= counts_bytes(reference->depth);
         watched++) {
        bytes += counts_bytes(reference->depth);
    }
    for (size_t i = 0; i < bytes; i++) {
        ((volatile uint8_t *)memory)[i] = 0; /* volatile keeps memset out of the link */
    }
    eb_counters *counters = (eb_counters *)memory;
    counters->magic = COUNTERS_MAGIC;
    counters->version = EB_COUNTERS_VERSION;
    counters->watched = watched;
    counters->bytes = (uint32_t)bytes;
    counters->checksum = model->checksum;
    counters->reference_at = offset;
    return counters;
}

EB_COLD eb_error eb_counters_restore(eb_counters *counters, const void *saved, size_t size) {
    volatile uint8_t *to = (volatile uint8_t *)counters;
    const uint8_t *from = (const uint8_t *)saved;
    if (size != counters->bytes) {
        return EB_ERROR_MALFORMED;
    }
    for (size_t i = 0; i < size; i++) {
        if (i < offsetof(eb_counters, inputs) && to[i] != from[i]) {
            return EB_ERROR_MALFORMED;
        }
        to[i] = from[i];
    }
    return EB_SUCCESS;
}

static void halve_each(eb_half_word *count, const uint8_t *end) {
    for (; (const uint8_t *)count != end; count++) {
        *count /= 2;
    }
}

EB_COLD EB_OUTLINE void halve_counters(eb_counters *counters, const eb_model *model) {
    uint8_t *at = (uint8_t *)counters + answer_bytes(model);
    halve_each(&counters->recent, at);
    for (uint32_t i = 0; i < counters->watched; i++) {
        eb_feature_counts *counts = (eb_feature_counts *)(void *)at;
        at += counts_bytes(reference_in(model, counters->reference_at)->depth);
        if (counts->levelled != 0) { /* the mean stays, also where the count is odd */
            counts->level_sum = counts->level_sum / counts->levelled * (counts->levelled / 2u);
        }
        counts->run /= 2;
        halve_each(&counts->levelled, at);
    }
}

/* 128 * (decibels + 256), or else 256 * (log2 |value| + 127) by a parabola; 0 if it has none. */
EB_INLINE uint32_t level_of(uint32_t bits, uint32_t flags) {
    if (flags & WATCH_IN_DECIBELS) {
#if defined(EB_NO_FPU)
        const uint32_t level = (uint32_t)eb_grid_steps(bits, LEVEL_MAGIC) + 0x8000;
#else
        const uint32_t level =
            eb_bits_of(eb_float_of(bits) + eb_float_of(LEVEL_MAGIC)) - (LEVEL_MAGIC - 0x8000);
#endif
        return level <= 0xffff ? level : 0;
    }
    const uint32_t level = bits << 1 >> 16, fraction = level & 255;
    return level + ((fraction * (256 - fraction) * 89 + 0x8000) >> 16);
}

EB_INLINE void count_value(eb_feature_counts *counts, const uint8_t *watch, size_t bins,
                           uint32_t bits) {
    if (EB_UNLIKELY(!eb_is_finite(bits))) {
        counts->missing++;
        return;
    }
    const uint32_t flags = *(const eb_word *)(const void *)watch, base = flags & ~WATCH_FLAGS;
    const uint32_t key = (uint32_t)eb_value_key(bits) + EB_SIGN_BIT;
    const uint32_t steps = key < base ? 0 : (key - base) >> (flags & WATCH_SHIFT);
    const uint32_t code = steps < NO_EDGE ? steps : NO_EDGE;
    size_t node = 1;
    do {
        node = 2 * node + (code > heap_of(watch)[node]);
    } while (node < bins);
    ((eb_half_word *)(counts + 1))[node - bins]++;

    counts->run = key == counts->last ? counts->run + 1 : 1;
    counts->last = key;
    const uint32_t level = level_of(bits, flags);
    counts->level_sum += level;
    counts->levelled = (uint16_t)(counts->levelled + (level != 0));
}

/* A short window has no time for every feature, so they take turns: a span from `start`, which may
 * wrap around to continue the span of the fixed ones. */
EB_OUTLINE void count_features(eb_counters *counters, const eb_model *model,
                               const float *features) {
    const eb_reference *reference = reference_in(model, counters->reference_at);
    const uint32_t depth = reference->depth;
    const size_t fixed = reference->fixed, others = reference->watched - fixed;
    counters->phase = (uint16_t)(counters->phase + GOLDEN_TURN);
    const size_t start = reference->looks == others ? 0 : counters->phase * others >> 16;
    const size_t stop = start + reference->looks;
    size_t at = 0, end = fixed + (stop > others ? stop - others : 0);
    for (int span = 0; span < 2; span++, at = fixed + start, end = fixed + stop) {
        const uint8_t *watch = (const uint8_t *)(reference + 1) + at * watch_bytes(depth);
        size_t offset = answer_bytes(model) + at * counts_bytes(depth);
        for (end = end < counters->watched ? end : counters->watched; at < end; at++) {
            count_value((eb_feature_counts *)(void *)((uint8_t *)counters + offset), watch,
                        (size_t)1 << depth, *(const eb_word *)(features + heap_of(watch)[0]));
            watch += watch_bytes(depth), offset += counts_bytes(depth);
        }
    }
}

EB_INLINE uint32_t confidence_bin(float probability) {
    const uint32_t bits = eb_bits_of(probability), exponent = bits >> 23;
    if (exponent - 120 >= 7) {
        return exponent < 120 ? 0 : EB_CONFIDENCE_BINS - 1;
    }
    return ((bits & EB_MANTISSA_BITS) + (1u << 23)) * EB_CONFIDENCE_BINS >> (150 - exponent);
}

eb_error eb_count(eb_counters *counters, const eb_model *model, const float *features,
                  const eb_result *result) {
    if (EB_UNLIKELY(counters->checksum != model->checksum || model->class_count == 0)) {
        return EB_ERROR_NO_MODEL;
    }
    if (EB_UNLIKELY(counters->recent == UINT16_MAX)) {
        halve_counters(counters, model);
    }
    counters->recent++;
    counters->inputs += counters->inputs != UINT32_MAX;
    counters->by_status[result->status % 4]++;
    counters->by_reason[result->reason < EB_COUNTED_REASONS ? result->reason : 0]++;
    if ((uint32_t)result->class_index < model->class_count) {
        ((eb_half_word *)(counters + 1))[result->class_index]++;
        counters->by_confidence[confidence_bin(result->probability)]++;
        if (features != NULL && counters->watched != 0) {
            count_features(counters, model, features);
        }
    }
    return EB_SUCCESS;
}

void eb_count_terms(eb_counters *counters, uint32_t known, uint32_t total) {
    if (total != 0) {
        const uint32_t bin = known * EB_KNOWN_BINS / total;
        uint16_t *count =
            counters->by_known_terms + (bin < EB_KNOWN_BINS ? bin : EB_KNOWN_BINS - 1);
        *count = (uint16_t)(*count + (*count != UINT16_MAX));
    }
}
