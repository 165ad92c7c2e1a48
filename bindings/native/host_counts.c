#include "host_counts.h"

#include "wide.h"

#include <math.h>

#define BLOCK_ROWS 4096u
#define BLOCK_COLUMNS 16u        /* a cache line of a row */
#define PITCH (BLOCK_ROWS + 16u) /* keeps the columns out of each other's cache sets */
#define BUCKETS 512
#define NEEDS_SEARCH UINT32_MAX

/* Even buckets over a column's usual range. Nearly all hold one edge at most, so that one
 * comparison finds the cell. The last is for values outside that range. */
typedef struct {
    float scale;
    struct {
        float edge;
        uint32_t first_count; /* of the cell below the edge */
    } buckets[BUCKETS + 1];
} shortcut;

EB_INLINE int32_t bucket_of(float value, float low, float high, float scale) {
    return (int32_t)(((value >= low) & (value <= high)) ? (value - low) * scale : (float)BUCKETS);
}

static void prepare(const host_histogram *histogram, size_t class_count, shortcut *to) {
    const float low = histogram->low, high = histogram->high;
    const float *edge = histogram->edges, *end = edge + histogram->edge_count;
    to->scale = (BUCKETS - 1) / (high - low) < FLT_MAX ? (BUCKETS - 1) / (high - low) : 0.0f;
    while (edge != end && *edge < low) {
        edge++;
    }
    for (int32_t bucket = 0; bucket < BUCKETS; bucket++) {
        const float *first = edge;
        while (edge != end && bucket_of(*edge, low, high, to->scale) == bucket) {
            edge++;
        }
        const size_t first_count = (size_t)(first - histogram->edges) * class_count;
        to->buckets[bucket].edge = edge - first == 1 ? *first : NAN;
        to->buckets[bucket].first_count = edge - first > 1 ? NEEDS_SEARCH : (uint32_t)first_count;
    }
    to->buckets[BUCKETS].edge = NAN; /* which no value is above */
    to->buckets[BUCKETS].first_count = NEEDS_SEARCH;
}

static size_t search(const host_histogram *histogram, float value) {
    size_t cell = 0;
    for (size_t left = histogram->edge_count; left > 0; left /= 2) {
        cell += (left - left / 2) * (value >= histogram->edges[cell + (left - 1) / 2]);
    }
    return cell;
}

/* Replaces each bucket by the place of the value's count, or by NEEDS_SEARCH. Counting in the same
 * loop would make these loads wait for its stores. */
EB_INLINE void find_places(const float *values, int32_t *buckets, size_t count,
                           uint32_t class_count, const shortcut *way) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const size_t bucket = (size_t)buckets[i];
        const uint32_t is_above = values[i] >= way->buckets[bucket].edge;
        buckets[i] = (int32_t)(way->buckets[bucket].first_count + (class_count & (0 - is_above)));
    }
}

/* `weights` is a constant NULL where there are none. */
EB_INLINE void count_column(const float *values, const int32_t *places, const int32_t *classes,
                            const double *weights, size_t count, size_t class_count,
                            const host_histogram *histogram) {
    double *counts = histogram->counts;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t at = (uint32_t)places[i];
        if (EB_UNLIKELY(at == NEEDS_SEARCH)) {
            if (!isfinite(values[i])) {
                continue;
            }
            at = class_count * search(histogram, values[i]);
        }
        counts[at + (size_t)classes[i]] += weights != NULL ? weights[i] : 1.0;
    }
}

static HOST_ANY_WIDTH void find_buckets(const float *values, size_t count, float low, float high,
                                        float scale, int32_t *buckets) {
    for (size_t i = 0; i < count; i++) {
        buckets[i] = bucket_of(values[i], low, high, scale);
    }
}

static void gather_columns(const host_labelled_rows *rows, size_t first, size_t count,
                           const host_histogram *histograms, size_t columns, float *to) {
    ptrdiff_t offsets[BLOCK_COLUMNS];
    int are_adjacent = 1;
    for (size_t column = 0; column < BLOCK_COLUMNS; column++) {
        const size_t feature = histograms[column < columns ? column : 0].feature;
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

int host_count_cells(host_labelled_rows rows, const host_histogram *histograms, size_t count) {
    shortcut *ways =
        (shortcut *)malloc(count * sizeof *ways + sizeof(float) * BLOCK_COLUMNS * PITCH);
    if (ways == NULL) {
        return EB_ERROR_MEMORY;
    }
    float *block = (float *)(void *)(ways + count);
    int32_t buckets[BLOCK_ROWS];
    for (size_t column = 0; column < count; column++) {
        prepare(histograms + column, rows.class_count, ways + column);
    }
    for (size_t first = 0; first < rows.count; first += BLOCK_ROWS) {
        const size_t some = rows.count - first < BLOCK_ROWS ? rows.count - first : BLOCK_ROWS;
        const int32_t *classes = rows.classes + first;
        for (size_t column = 0; column < count; column++) {
            const host_histogram *own = histograms + column;
            const float *values = block + column % BLOCK_COLUMNS * PITCH;
            if (column % BLOCK_COLUMNS == 0) {
                gather_columns(&rows, first, some, own, count - column, block);
            }
            find_buckets(values, some, own->low, own->high, ways[column].scale, buckets);
            find_places(values, buckets, some, (uint32_t)rows.class_count, ways + column);
            if (rows.weights == NULL) {
                count_column(values, buckets, classes, NULL, some, rows.class_count, own);
            } else {
                count_column(values, buckets, classes, rows.weights + first, some, rows.class_count,
                             own);
            }
        }
    }
    free(ways);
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
