/* Refines the stated shaft speed from the spectra, and says whether they bear it out. */
#ifndef EB_SHAFT_H
#define EB_SHAFT_H

#include "order_spectrum.h"

typedef struct {
    float unit; /* bins per order, within 11% of the stated number of turns */
    int is_confirmed;
} eb_shaft;

eb_shaft eb_find_shaft(const eb_level *raw, const eb_level *envelope, float turns);

/* Whether a line stands between 0.6 and 2.2 orders where this shaft would have none. */
int eb_has_rival_shaft(const eb_level *levels, float unit, float turns);

#endif
