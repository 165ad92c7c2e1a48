/* Makes every public call on an open model, in memory of exactly the size that it asks for, and
 * aborts if an answer breaks a promise of the headers. */
#ifndef DRIVING_H
#define DRIVING_H

#include "edgebayes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(truth) ((truth) ? (void)0 : (fprintf(stderr, "broken: %s\n", #truth), abort()))

typedef struct {
    const float *values; /* rows, or samples */
    size_t count;
    float rpm;
    FILE *scores; /* gets those of each answer; may be NULL */
    eb_text text; /* a model's second text gets it from its second byte on, and so on */
} model_input;

void drive_model(const eb_model *model, const model_input *input);

#endif
