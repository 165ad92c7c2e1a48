/* Weighs the harmonics of an order in an envelope's spectrum. */
#ifndef EB_COMBS_H
#define EB_COMBS_H

#include "order_spectrum.h"

/* What an envelope's spectrum holds beyond noise. */
typedef struct {
    const eb_level *levels;
    eb_level *heights; /* over the floor, and over the lines that were masked */
    int32_t floor[EB_FLOOR_POINTS];
    float top; /* the last bin that is searched */
} eb_evidence;

typedef struct {
    float score;   /* about 0 for noise */
    float spacing; /* in bins */
} eb_comb;

/* Takes the harmonics of a known source, `spacing` bins apart, out of the heights. */
void eb_mask_lines(eb_evidence *evidence, float spacing);

/* The best comb whose spacing is within the share `slip` of this one. */
eb_comb eb_best_comb(const eb_evidence *evidence, float spacing, float slip);

/* The mean score of the two combs that lie `offset` bins to either side of a comb's teeth. */
float eb_sideband_score(const eb_evidence *evidence, float spacing, float offset);

typedef struct {
    float spacing; /* of the comb, more exactly */
    float number;
    float height; /* in dB over the floor */
} eb_tooth;

/* A comb's most telling tooth. */
eb_tooth eb_tallest_tooth(const eb_evidence *evidence, float spacing);

/* How much is left in tall lines of any kind. */
float eb_stray_lines(const eb_evidence *evidence);

#endif
