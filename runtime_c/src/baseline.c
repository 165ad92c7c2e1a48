#include "baseline.h"

/* Within the first share of a learnt speed, a poor fit is the machine's doing. Within the second
 * the speed may be to blame, so only a good fit is believed. */
#define SAME_SPEED 1.01f
#define NEAR_SPEED 1.03f
#define NO_REGIME 3e38f

EB_INLINE int was_learnt_at(const eb_operating_point *point, float rpm, float tolerance) {
    return !(rpm > 0.0f) || point->highest_rpm == 0.0f ||
           (rpm * tolerance >= point->lowest_rpm && rpm <= point->highest_rpm * tolerance);
}

void eb_judge_against_baseline(const eb_model *model, const int32_t *scores, float rpm,
                               float *features, eb_result *result) {
    const eb_operating_point *points =
        (const eb_operating_point *)eb_after_bands((const eb_bands *)model->front_end);
    float anomaly = NO_REGIME;
    int is_learnt = 0;
    for (uint32_t i = 0; i < model->column_count; i++) {
        const float usual = (float)points[i].usual_score;
        const float own = (usual - (float)scores[i]) / (usual - (float)model->limits[i]);
        anomaly = was_learnt_at(points + i, rpm, NEAR_SPEED) && own < anomaly ? own : anomaly;
        is_learnt |= was_learnt_at(points + i, rpm, SAME_SPEED);
    }
    features[EB_BASELINE_RPM] = rpm > 0.0f ? rpm : eb_float_of(EB_NAN_BITS);
    features[EB_BASELINE_ANOMALY] = anomaly == NO_REGIME ? eb_float_of(EB_NAN_BITS) : anomaly;
    const int fits = anomaly <= 1.0f && result->reason != EB_REASON_OUT_OF_RANGE;
    result->status = fits ? EB_OK : EB_UNFAMILIAR;
    if (fits) {
        result->reason = EB_REASON_NONE;
    } else if (!is_learnt) {
        result->reason = EB_REASON_NEW_SPEED;
    } else if (anomaly > 1.0f) {
        result->reason = EB_REASON_POOR_FIT;
    }
}
