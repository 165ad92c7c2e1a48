/* The spectrum of a window of cells, as whole levels, and what stands out of it. */
#ifndef EB_ORDER_SPECTRUM_H
#define EB_ORDER_SPECTRUM_H

#include "orders.h"

#define EB_BINS ((int32_t)EB_CELLS / 2)
#define EB_DB 256 /* levels per dB */
#define EB_FLOOR_BINS 64
#define EB_FLOOR_POINTS (EB_BINS / EB_FLOOR_BINS)

typedef int32_t EB_MAY_ALIAS eb_level;

/* Turns `count` cells of this mean into the levels of their first `bins` bins, in place. A short
 * window is stretched to full length first, so bin k is always k cycles per window. */
void eb_order_levels(const eb_fft *fft, float *cells, uint32_t count, float mean, float *power,
                     int32_t bins);

/* Finds the floor at the middle of each EB_FLOOR_BINS bins, and each bin's height over it, from 0
 * up. The arrays of bins are aligned. */
void eb_heights_over_floor(const eb_level *levels, int32_t floor[EB_FLOOR_POINTS],
                           eb_level *heights);

int32_t eb_floor_at(const int32_t floor[EB_FLOOR_POINTS], int32_t bin);

EB_INLINE int eb_is_peak(const eb_level *at) { return *at > at[-1] && *at >= at[1]; }

/* How far from a peak, in bins, the parabola through it and its neighbours has its top. */
float eb_vertex(const eb_level *at);

typedef struct {
    float bin;
    float height; /* in dB over the order around it; 0 if there is no peak */
    float level;  /* in dB */
} eb_peak;

/* The highest peak within `reach` bins of `centre`. `turns` is the number of bins in an order. */
eb_peak eb_find_peak(const eb_level *levels, float centre, float reach, float turns);

EB_INLINE float eb_in_db(int32_t level) { return eb_product((float)level, 1.0f / EB_DB); }
EB_INLINE float eb_larger(float a, float b) { return a > b ? a : b; }
EB_INLINE float eb_smaller(float a, float b) { return a < b ? a : b; }
EB_INLINE float eb_distance(float a, float b) { return a > b ? a - b : b - a; }

#endif
