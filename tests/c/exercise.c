/* Runs a blob on floats from a file, in memory of exactly the size asked for, and prints every
 * score. Then does the same, silently, with mutated copies whose checksum is repaired.
 *
 * Usage: exercise BLOB FLOATS MUTATIONS */
#include "driving.h"
#include "whole_file.h"

#define MOST_MUTANT_FLOATS 2048u

static int run(const void *blob, size_t size, const float *values, size_t count, FILE *out) {
    eb_model model;
    const int opens = eb_model_open(&model, blob, size) == EB_SUCCESS;
    if (opens) {
        const model_input input = {.values = values, .count = count, .rpm = 1800, .scores = out};
        drive_model(&model, &input);
    }
    return opens;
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
