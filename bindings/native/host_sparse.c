#include "host_sparse.h"
#include "call.h"
#include "sparse_section.h"

#define FILTER_BITS 17 /* 16 KB, which stays in the first cache */
#define PLACE_BITS 15  /* for twice EB_MAX_FEATURES */
#define FEWEST_ROWS_TO_INDEX 256

/* Most of millions of features were not kept, which one bit says. A hash table finds the others. */
typedef struct {
    uint8_t filter[(1u << FILTER_BITS) / 8];
    uint16_t places[1u << PLACE_BITS]; /* a position + 1, or 0 */
} feature_index;

EB_INLINE uint32_t hash_of(uint32_t number, int bits) {
    return number * 0x9e3779b1u >> (32 - bits);
}

/* Where a number is, or would go. */
EB_INLINE uint16_t *place_of(feature_index *index, const uint32_t *kept, uint32_t number) {
    uint32_t at = hash_of(number, PLACE_BITS);
    while (index->places[at] != 0 && kept[index->places[at] - 1] != number) {
        at = (at + 1) % (1u << PLACE_BITS);
    }
    return index->places + at;
}

static eb_error classify_indexed(const eb_model *model, host_sparse_rows rows,
                                 eb_workspace *workspace, const host_outputs *outputs) {
    size_t longest = 1;
    for (size_t row = 0; row < rows.count; row++) {
        const size_t size = (size_t)(rows.starts[row + 1] - rows.starts[row]);
        longest = size > longest ? size : longest;
    }
    feature_index *index =
        (feature_index *)calloc(sizeof *index + longest * (sizeof(uint32_t) + sizeof(float)), 1);
    if (index == NULL) {
        return EB_ERROR_MEMORY;
    }
    uint32_t *found = (uint32_t *)(void *)(index + 1);
    float *values = (float *)(void *)(found + longest);
    const uint32_t *kept = eb_sparse_numbers((const eb_sparse *)model->front_end);
    for (uint32_t i = 0; i + 1 < model->feature_count; i++) {
        const uint32_t bit = hash_of(kept[i], FILTER_BITS);
        index->filter[bit / 8] |= (uint8_t)(1u << bit % 8);
        *place_of(index, kept, kept[i]) = (uint16_t)(i + 1);
    }
    for (size_t row = 0; row < rows.count; row++) {
        size_t count = 0;
        for (int64_t i = rows.starts[row], end = rows.starts[row + 1]; i < end; i++) {
            const uint32_t bit = hash_of(rows.numbers[i], FILTER_BITS);
            found[count] = rows.numbers[i];
            values[count] = rows.values[i];
            count += index->filter[bit / 8] >> bit % 8 & 1;
        }
        for (size_t i = 0; i < count; i++) {
            const uint32_t place = *place_of(index, kept, found[i]);
            found[i] = (place != 0 ? place : model->feature_count) - 1;
        }
        eb_result result;
        eb_classify_kept(model, workspace, found, values, count, &result);
        record(model, workspace, &result, outputs, row);
    }
    free(index);
    return EB_SUCCESS;
}

int host_classify_sparse(const eb_model *model, host_sparse_rows rows, host_outputs outputs) {
    call_memory memory;
    if (!eb_is_sparse(model) || !acquire(&memory, model)) {
        return eb_is_sparse(model) ? EB_ERROR_MEMORY : EB_ERROR_NO_FRONT_END;
    }
    const int is_many = rows.count >= FEWEST_ROWS_TO_INDEX;
    const eb_error error =
        is_many ? classify_indexed(model, rows, &memory.workspace, &outputs) : EB_SUCCESS;
    for (size_t row = 0; !is_many && row < rows.count; row++) {
        const int64_t first = rows.starts[row];
        eb_result result;
        eb_classify_sparse(model, &memory.workspace, rows.numbers + first, rows.values + first,
                           (size_t)(rows.starts[row + 1] - first), &result);
        record(model, &memory.workspace, &result, &outputs, row);
    }
    free(memory.heap);
    return error;
}
