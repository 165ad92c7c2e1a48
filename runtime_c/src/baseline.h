/* The band front end for a model of healthy data alone: a regime per operating point. */
#ifndef EB_BASELINE_H
#define EB_BASELINE_H

#include "bands.h"

#define EB_TAG_BASE EB_TAG('B', 'A', 'S', 'E')

/* One per score column, behind the bands. Speeds of 0 stand for any speed. */
typedef struct {
    float lowest_rpm, highest_rpm;
    int32_t usual_score;
} eb_operating_point;

enum { EB_BASELINE_RPM, EB_BASELINE_ANOMALY, EB_BASELINE_FEATURES }; /* after the bands' */

/* Judges a scored window by the regimes that were learnt at its speed, which is 0 if unknown. */
void eb_judge_against_baseline(const eb_model *model, const int32_t *scores, float rpm,
                               float *features, eb_result *result);

#endif
