#include "host_counts.h"

#include "wide.h"

#include <math.h>

#define BLOCK_ROWS 2048u
#define BLOCK_COLUMNS 16u        /* a cache line of a row */
#define PITCH (BLOCK_ROWS + 16u) /* keeps the columns out of each other's cache sets */
#define EMPTY UINT32_MAX
#define INFINITE_BITS 0x7f800000u
#define GOLDEN 0x9e3779b97f4a7c15u

/* A hash table from a cell's tag, which has the sign in its lowest bit, to the cell's counts. */
typedef struct {
    uint32_t tag, first_count;
} slot;

/* A tag's slot is about its remainder by 2^bits - 1: neighbouring cells, which is what a column
 * mostly has, then share cache lines and never a slot. */
static HOST_ANY_WIDTH void find_tags(const float *values, size_t count, uint32_t shift,
                                     uint32_t bits, uint32_t *restrict tags,
                                     uint32_t *restrict slots) {
    for (size_t i = 0; i < count; i++) {
        const uint32_t word = ((const eb_word *)values)[i];
        const uint32_t size = word & ~EB_SIGN_BIT;
        const uint32_t is_negative = (word >> 31) & (size - 1 < INFINITE_BITS - 1);
        const uint32_t tag =
            (size < INFINITE_BITS ? size : INFINITE_BITS) >> shift << 1 | is_negative;
        tags[i] = tag;
        slots[i] = (tag + (tag >> bits) + (tag >> bits >> bits)) & ((1u << bits) - 1);
    }
}

/* Finds or adds a cell that is not in its first slot. Returns EMPTY if there is no room. */
static uint32_t probe(slot *table, uint32_t bits, uint32_t at, uint32_t tag, size_t class_count,
                      host_occupied *column) {
    const uint32_t step = (uint32_t)(tag * GOLDEN >> 32) | 1;
    while (table[at].tag != tag && table[at].tag != EMPTY) {
        at = (at + step) & ((1u << bits) - 1);
    }
    if (table[at].tag == EMPTY && column->found++ < column->capacity) {
        const size_t place = column->found - 1;
        table[at].tag = tag;
        table[at].first_count = (uint32_t)(place * class_count);
        column->keys[place] = tag & 1 ? ~(int32_t)(tag >> 1) : (int32_t)(tag >> 1);
    }
    return table[at].first_count;
}

static void count_column(const host_labelled_rows *rows, size_t first, size_t count,
                         const float *values, slot *table, uint32_t bits, host_occupied *column) {
    uint32_t tags[BLOCK_ROWS], places[BLOCK_ROWS];
    find_tags(values, count, column->shift, bits, tags, places);
    /* Counting in the same loop would make these loads wait for its stores. */
    const int32_t *classes = rows->classes + first;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t place = table[places[i]].first_count;
        if (EB_UNLIKELY(table[places[i]].tag != tags[i])) {
            place = probe(table, bits, places[i], tags[i], rows->class_count, column);
            if (place == EMPTY) {
                return;
            }
        }
        places[i] = place + (uint32_t)classes[i];
    }
    if (rows->weights == NULL) {
        uint32_t *counts = (uint32_t *)column->counts;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            counts[places[i]]++;
        }
    } else {
        double *counts = (double *)column->counts;
        for (size_t i = 0; i < count; i++) {
            counts[places[i]] += rows->weights[first + i];
        }
    }
}

static void gather_columns(const host_labelled_rows *rows, size_t first, size_t count,
                           const host_occupied *cells, size_t columns, float *to) {
    ptrdiff_t offsets[BLOCK_COLUMNS];
    int are_adjacent = 1;
    for (size_t column = 0; column < BLOCK_COLUMNS; column++) {
        const size_t feature = cells[column < columns ? column : 0].feature;
        offsets[column] = (ptrdiff_t)feature * rows->value_stride;
        are_adjacent &= offsets[column] == offsets[0] + (ptrdiff_t)(column * sizeof(float));
    }
    const ptrdiff_t stride = rows->row_stride;
    const char *row = rows->values + (ptrdiff_t)first * stride;
    size_t i = 0;
    for (; are_adjacent && i + EB_LANES <= count; i += EB_LANES) {
        const float *some[EB_LANES];
        for (size_t lane = 0; lane < EB_LANES; lane++, row += stride) {
            some[lane] = (const float *)(const void *)(row + offsets[0]);
            __builtin_prefetch(row + 64 * stride + offsets[0]);
            __builtin_prefetch(row + 64 * stride + offsets[BLOCK_COLUMNS - 1]);
        }
        for (size_t column = 0; column < BLOCK_COLUMNS; column += 4) {
            transpose_four(some, column, to + column * PITCH + i, PITCH);
        }
    }
    for (; i < count; i++, row += stride) {
        EB_UNROLL
        for (size_t column = 0; column < BLOCK_COLUMNS; column++) {
            to[column * PITCH + i] = *(const float *)(const void *)(row + offsets[column]);
        }
    }
}

int host_count_cells(host_labelled_rows rows, host_occupied *columns, size_t count, uint32_t bits) {
    slot *tables =
        (slot *)malloc((count * sizeof(slot) << bits) + sizeof(float) * BLOCK_COLUMNS * PITCH);
    if (tables == NULL) {
        return EB_ERROR_MEMORY;
    }
    memset(tables, 0xff, count * sizeof(slot) << bits);
    float *block = (float *)(void *)(tables + (count << bits));
    for (size_t first = 0; first < rows.count; first += BLOCK_ROWS) {
        const size_t some = rows.count - first < BLOCK_ROWS ? rows.count - first : BLOCK_ROWS;
        for (size_t i = 0; i < count; i++) {
            if (i % BLOCK_COLUMNS == 0) {
                gather_columns(&rows, first, some, columns + i, count - i, block);
            }
            if (columns[i].found <= columns[i].capacity) {
                count_column(&rows, first, some, block + i % BLOCK_COLUMNS * PITCH,
                             tables + (i << bits), bits, columns + i);
            }
        }
    }
    free(tables);
    return EB_SUCCESS;
}

HOST_ANY_WIDTH void host_sum_powers(host_labelled_rows rows, size_t features, double *origins,
                                    double *sums) {
    for (size_t row = 0; row < rows.count; row++) {
        const float *values =
            (const float *)(const void *)(rows.values + (ptrdiff_t)row * rows.row_stride);
        for (size_t i = 0; i < features; i += BLOCK_COLUMNS) {
            __builtin_prefetch(values + 16 * features + i);
        }
        const double weight = rows.weights != NULL ? rows.weights[row] : 1.0;
        double *restrict origin = origins + (size_t)rows.classes[row] * features;
        double *restrict sum = sums + (size_t)rows.classes[row] * features * 3;
#pragma GCC ivdep
        for (size_t i = 0; i < features; i++) {
            const double value = values[i];
            const int is_present = fabs(value) <= FLT_MAX;
            origin[i] = is_present && sum[i] == 0 ? value : origin[i];
            const double distance = is_present ? value - origin[i] : 0.0;
            sum[i] += is_present ? weight : 0.0;
            sum[features + i] += weight * distance;
            sum[2 * features + i] += weight * distance * distance;
        }
    }
}
