/* Runs a blob on floats from a file, in memory of exactly the size asked for, and prints every
 * score. Then does the same, silently, with mutated copies whose checksum is repaired.
 *
 * Usage: exercise BLOB FLOATS MUTATIONS */
#include "edgebayes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_MUTANT_FLOATS 2048u

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    void *data = NULL;
    if (file == NULL || fseek(file, 0, SEEK_END) != 0) {
        abort();
    }
    *size = (size_t)ftell(file);
    rewind(file);
    if (posix_memalign(&data, EB_ALIGNMENT, *size) != 0 || fread(data, 1, *size, file) != *size) {
        abort();
    }
    fclose(file);
    return data;
}

static void report(const eb_model *model, const eb_workspace *workspace, const eb_result *result,
                   FILE *out) {
    float *probabilities = malloc(sizeof(float) * model->class_count);
    if (eb_probabilities(model, workspace, probabilities, model->class_count) != EB_SUCCESS ||
        strcmp(result->label, eb_class_name(model, result->class_index)) != 0) {
        abort();
    }
    for (uint32_t i = 0; i < model->class_count; i++) {
        if (!(probabilities[i] >= 0.0f && probabilities[i] <= 1.0f)) {
            abort();
        }
    }
    for (uint32_t i = 0; out != NULL && i < model->column_count; i++) {
        fprintf(out, "%d ", (int)eb_scores(workspace)[i]);
    }
    free(probabilities);
}

/* Also looks every name up again. */
static void explain(const eb_model *model, eb_workspace *workspace, const float *row) {
    eb_term *terms = malloc(sizeof *terms * model->input_count);
    eb_explanation whole;
    if (eb_explain(model, workspace, row, model->feature_count, &whole, terms,
                   model->input_count) != EB_SUCCESS) {
        abort();
    }
    for (uint32_t i = 0; i < model->input_count; i++) {
        const char *name = eb_feature_name(model, terms[i].feature);
        const char *category = eb_category_name(model, terms[i].feature, 0);
        if ((*name != 0 && eb_feature_index(model, name, strlen(name)) < 0) ||
            (*category != 0 &&
             eb_category_code(model, terms[i].feature, category, strlen(category)) != 0.0f)) {
            abort();
        }
    }
    free(terms);
}

static void run_rows(const eb_model *model, eb_workspace *workspace, const float *values,
                     size_t count, FILE *out) {
    float *row = malloc(sizeof(float) * model->feature_count);
    for (size_t at = 0; at + model->feature_count <= count; at += model->feature_count) {
        eb_result result;
        memcpy(row, values + at, sizeof(float) * model->feature_count);
        if (eb_classify(model, workspace, row, model->feature_count, &result) != EB_SUCCESS) {
            abort();
        }
        report(model, workspace, &result, out);
        explain(model, workspace, row);
    }
    free(row);
}

static void run_stream(const eb_model *model, eb_workspace *workspace, const float *values,
                       size_t count, FILE *out) {
    const size_t bytes = eb_stream_bytes(model, 2);
    char *memory = malloc(bytes + 1);
    eb_stream stream;
    eb_result result;
    if (eb_stream_init(&stream, model, memory + 1, bytes) != EB_SUCCESS) {
        abort();
    }
    eb_stream_set_speed(&stream, 1800.0f);
    for (size_t at = 0, instants = count / model->axes; at < instants;) {
        at += eb_stream_push(&stream, values + at * model->axes, instants - at);
        while (eb_stream_process(&stream, workspace, &result) == EB_SUCCESS) {
            report(model, workspace, &result, out);
        }
    }
    while (eb_stream_flush(&stream, workspace, &result) == EB_SUCCESS) {
        report(model, workspace, &result, NULL);
    }
    free(memory);
}

static int run(const void *blob, size_t size, const float *values, size_t count, FILE *out) {
    eb_model model;
    eb_workspace workspace;
    if (eb_model_open(&model, blob, size) != EB_SUCCESS) {
        return 0;
    }
    char *memory = malloc(model.workspace_bytes + 1);
    eb_workspace_init(&workspace, memory + 1, model.workspace_bytes);
    (model.sample_rate != 0 ? run_stream : run_rows)(&model, &workspace, values, count, out);
    free(memory);
    return 1;
}

static uint32_t next_random(uint32_t *state) {
    *state = *state * 1664525u + 1013904223u;
    return *state >> 8;
}

static void mutate(uint8_t *blob, size_t size, uint32_t *state) {
    static const uint8_t edges[] = {0, 1, 2, 4, 16, 0x7f, 0x80, 0xff};
    for (uint32_t changes = 1 + next_random(state) % 3; changes > 0; changes--) {
        /* Counts and offsets lie early, so half of the changes go there. */
        size_t reach = next_random(state) % 2 && size > 512 ? 512 : size;
        uint8_t *byte = blob + 12 + next_random(state) % (reach - 12);
        uint32_t choice = next_random(state);
        *byte = choice % 2 ? edges[choice / 2 % 8] : (uint8_t)(*byte ^ 1u << choice / 2 % 8);
    }
    uint32_t checksum = eb_crc32(0, blob + 8, size - 8);
    memcpy(blob + 4, &checksum, sizeof checksum);
}

int main(int count, char **arguments) {
    size_t size = 0, value_bytes = 0;
    if (count != 4) {
        return 2;
    }
    uint8_t *blob = read_file(arguments[1], &size);
    uint8_t *mutant = read_file(arguments[1], &size);
    float *values = read_file(arguments[2], &value_bytes);
    size_t floats = value_bytes / sizeof(float);
    int opened = run(blob, size, values, floats, stdout);

    floats = floats < MOST_MUTANT_FLOATS ? floats : MOST_MUTANT_FLOATS;
    uint32_t state = 1;
    for (long left = strtol(arguments[3], NULL, 10); left > 0; left--) {
        memcpy(mutant, blob, size);
        mutate(mutant, size, &state);
        opened += run(mutant, size, values, floats, NULL);
    }
    printf("%d\n", opened);
    free(blob), free(mutant), free(values);
    return 0;
}
