/* Classifies and counts rows in counters of at most the given size, and writes their bytes. Then
 * does the same, silently, with mutated references and mutated saved counters.
 *
 * Usage: count_rows BLOB ROWS MOST_BYTES MUTATIONS */
#include "whole_file.h"

#include <string.h>

static eb_counters *fresh_counters(const eb_model *model, size_t most) {
    const size_t all = eb_counters_bytes(model, EB_MAX_FEATURES), size = all < most ? all : most;
    void *memory = malloc(size);
    eb_counters *counters = eb_counters_init(model, memory, size);
    if (counters == NULL) {
        free(memory);
        exit(3);
    }
    return counters;
}

static void count_rows(eb_counters *counters, const eb_model *model, const float *rows,
                       size_t count) {
    eb_workspace workspace;
    void *memory = malloc(model->workspace_bytes);
    eb_workspace_init(&workspace, memory, model->workspace_bytes);
    for (size_t i = 0; i < count; i++, rows += model->feature_count) {
        eb_result result;
        if (eb_classify(model, &workspace, rows, model->feature_count, &result) != EB_SUCCESS ||
            eb_count(counters, model, rows, &result) != EB_SUCCESS) {
            abort();
        }
    }
    free(memory);
}

/* Any counts may be restored, but nothing that says where they lie. */
static void restore_mutant(eb_counters *counters) {
    const size_t size = counters->bytes, at = (size_t)rand() % size;
    uint8_t *saved = memcpy(malloc(size), counters, size);
    memset(saved + offsetof(eb_counters, inputs), rand() % 2 ? 0xff : rand(),
           size - offsetof(eb_counters, inputs));
    saved[at] ^= 1;
    const int is_taken = eb_counters_restore(counters, saved, size) == EB_SUCCESS;
    if (is_taken != (at >= offsetof(eb_counters, inputs)) ||
        is_taken != (memcmp(counters, saved, size) == 0) ||
        eb_counters_restore(counters, saved, size - 1) != EB_ERROR_MALFORMED) {
        abort();
    }
    free(saved);
}

int main(int count, char **arguments) {
    eb_model model;
    size_t size = 0, row_bytes = 0;
    if (count != 5) {
        return 2;
    }
    uint8_t *blob = read_file(arguments[1], &size);
    float *rows = read_file(arguments[2], &row_bytes);
    if (eb_model_open(&model, blob, size) != EB_SUCCESS) {
        abort();
    }
    eb_counters *counters = fresh_counters(&model, strtoul(arguments[3], NULL, 10));
    count_rows(counters, &model, rows, row_bytes / sizeof(float) / model.feature_count);
    fwrite(counters, 1, counters->bytes, stdout);

    for (long left = strtol(arguments[4], NULL, 10); left > 0; left--) {
        uint8_t *byte = blob + counters->reference_at + rand() % 32;
        const uint8_t kept = *byte;
        *byte = (uint8_t)(rand() % 2 ? rand() : rand() % 6);
        const uint32_t checksum = eb_crc32(0, blob + 8, size - 8);
        memcpy(blob + 4, &checksum, sizeof checksum);
        if (eb_model_open(&model, blob, size) != EB_SUCCESS) {
            abort();
        }
        eb_counters *other = fresh_counters(&model, SIZE_MAX);
        restore_mutant(other);
        count_rows(other, &model, rows, 8);
        free(other);
        *byte = kept;
    }
    free(counters);
    free(rows);
    free(blob);
    return 0;
}
