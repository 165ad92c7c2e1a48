/* The order front end's section, and the features that it gives. See docs/front-ends.md. */
#ifndef EB_ORDERS_H
#define EB_ORDERS_H

#include "format.h"

#define EB_TAG_ORDR EB_TAG('O', 'R', 'D', 'R')

#define EB_CELLS_PER_TURN 64u
#define EB_CELLS (EB_CELLS_PER_TURN * EB_WINDOW_TURNS)
#define EB_SHAFT_BINS 132 /* of the raw spectrum: 3x at its highest, and half an order more */

/* With orders in these bounds every comb has a tooth, and none leaves the spectrum. */
#define EB_LOWEST_ORDER 1.25f
#define EB_HIGHEST_ORDER 25.0f
#define EB_LOWEST_CAGE_ORDER 0.2f
#define EB_HIGHEST_CAGE_ORDER 0.75f
#define EB_WIDEST_SLIP 0.05f

enum { EB_OUTER, EB_INNER, EB_BALL, EB_CAGE, EB_FAULTS };

typedef struct {
    float orders[EB_FAULTS];     /* a ball strikes at twice its spin */
    float loose_slip[EB_FAULTS]; /* how far to search while the speed is not confirmed */
} eb_bearing;

/* Then the bearings, and the orders to ignore. Each row of four is one coefficient of four
 * biquads; those of a denominator are negated. */
typedef struct {
    uint32_t sample_rate;
    uint16_t bearing_count, ignored_count;
    int32_t healthy_class;   /* -1 if there is none */
    uint32_t velocity_every; /* samples per step of the velocity filter; 0 turns it off */
    float envelope_poles[2][4];
    float velocity_zeros[2][4];
    float velocity_poles[2][4];
    float velocity_gain;
    float mm_s2_per_unit; /* for the host's messages */
} eb_orders;

enum {
    EB_COMBS = 0, /* per fault */
    EB_SIDEBANDS = EB_COMBS + EB_FAULTS,
    EB_STRONGEST,
    EB_LEADS, /* per fault */
    EB_STRAY = EB_LEADS + EB_FAULTS,
    EB_SHAFT_COMB,
    EB_ROUGHNESS,
    EB_SHAFT_HEIGHTS, /* 1x, 2x, 3x */
    EB_SHAFT_LEVELS = EB_SHAFT_HEIGHTS + 3,
    EB_LINES = EB_SHAFT_LEVELS + 3, /* per fault: order, tallest harmonic, its height */
    EB_ORDER_RPM = EB_LINES + 3 * EB_FAULTS,
    EB_ORDER_CONFIRMED,
    EB_ORDER_VELOCITY,
    EB_ORDER_FEATURES
};

EB_INLINE const eb_bearing *eb_bearings(const eb_orders *orders) {
    return (const eb_bearing *)(const void *)(orders + 1);
}

EB_INLINE const float *eb_ignored_orders(const eb_orders *orders) {
    return (const float *)(const void *)(eb_bearings(orders) + orders->bearing_count);
}

/* A window, resampled to shaft angle. The arrays are aligned. */
typedef struct {
    float raw[EB_CELLS];
    uint32_t envelopes[2 * EB_CELLS];  /* the first words of eb_store_codes, then the second */
    int32_t raw_levels[EB_SHAFT_BINS]; /* scratch */
} eb_cells;

/* Writes the features up to EB_ORDER_CONFIRMED, or returns why there are none. The speed is
 * written as a share of the stated one. Destroys the cells. */
eb_reason eb_order_features(const eb_orders *orders, const eb_fft *fft, eb_cells *cells,
                            uint32_t count, float *power, float *features);

#endif
