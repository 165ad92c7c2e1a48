#include "life.h"

EB_INLINE float middle_of(float a, float b, float c) {
    const float low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

/* The rise is the mean over the bands of how far each stands above its lowest level so far. A
 * median of three windows keeps one odd window from setting either. */
void eb_recall_history(eb_history *history, float rpm, float *features, uint32_t band_count) {
    eb_band_history *band = (eb_band_history *)(void *)(history + 1);
    float rise = 0.0f;
    for (uint32_t i = 0; i < band_count; i++, band++) {
        if (!history->has_windows) {
            band->last = band->before_last = band->lowest = features[i];
        }
        const float level = middle_of(features[i], band->last, band->before_last);
        band->before_last = band->last;
        band->last = features[i];
        band->lowest = level < band->lowest ? level : band->lowest;
        rise += level - band->lowest;
    }
    history->has_windows = 1;
    const float unknown = eb_float_of(EB_NAN_BITS);
    features += band_count;
    features[EB_LIFE_AGE] = history->age_seconds >= 0.0f ? history->age_seconds : unknown;
    features[EB_LIFE_RPM] = rpm > 0.0f ? rpm : unknown;
    features[EB_LIFE_RISE] = rise / (float)band_count;
}

void eb_life_quantiles(const eb_model *model, const eb_workspace *workspace, float quantiles[3],
                       eb_result *result) {
    static const float shares[3] = {0.1f, 0.5f, 0.9f};
    const eb_life *life = (const eb_life *)eb_after_bands((const eb_bands *)model->front_end);
    float probabilities[EB_MAX_STAGES];
    if (eb_probabilities(model, workspace, probabilities, model->class_count) != EB_SUCCESS) {
        return;
    }
    float below = 0.0f;
    for (uint32_t stage = 0, i = 0; stage < model->class_count; stage++) {
        for (; i < 3 && below + probabilities[stage] > shares[i]; i++) {
            const float within = (shares[i] - below) / probabilities[stage];
            quantiles[i] = ((float)stage + within) * life->stage_seconds;
            if (i == 1) {
                result->class_index = (int32_t)stage;
                result->label = eb_class_name(model, result->class_index);
                result->probability = probabilities[stage];
            }
        }
        below += probabilities[stage];
    }
}
