/* Delimited text. The first byte picks the separator and the width; the rest is the text. */
#include <stdlib.h>
#include <string.h>

#include "host_cells.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_texts(const char *text, size_t length, const host_cells *cells) {
    const size_t count = cells->rows * cells->width;
    size_t slot_count = 1;
    while (slot_count <= count) {
        slot_count *= 2;
    }
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    intptr_t *codes = malloc(count * sizeof *codes);
    double *seconds = malloc(count * sizeof *seconds);
    char *joined = malloc(length + count + 1);
    host_distinct_cells(text, cells->spans, count, slots, slot_count, codes, joined);
    host_read_clocks(text, cells->spans, count, seconds);
    free(slots), free(codes), free(seconds), free(joined);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) {
        return 0;
    }
    static const uint64_t markers[] = {'?', 0};
    const size_t length = size - 1, width = 1 + (data[0] >> 6), rows = 8, count = rows * width;
    char *text = calloc(size, 1);
    memcpy(text, data + 1, length);
    const host_dialect dialect = {",;\t \n|,,"[data[0] & 7], !(data[0] & 8), markers, "a,b", 3};
    host_cells cells = {
        width, rows, malloc(count * 8), malloc(count * 8), malloc(count), malloc(rows * 8), 0};
    if (host_split_cells(text, length, data[0] & 16, &dialect, &cells) > length) {
        abort();
    }
    host_read_amounts(text, &cells, 0, data[0] & 32 ? "$" : "", data[0] & 32 ? "" : " g");
    int64_t *tally = calloc(width * HOST_SPELLINGS, sizeof *tally);
    host_tally_cells(cells.spellings, cells.rows, width, tally);
    read_texts(text, length, &cells);
    free(text), free(tally), free(cells.spans), free(cells.numbers), free(cells.spellings);
    free(cells.counts);
    return 0;
}
