/* The band front end for remaining life. Its classes are equal stages of the time that is left. */
#ifndef EB_LIFE_H
#define EB_LIFE_H

#include "bands.h"

#define EB_TAG_LIFE EB_TAG('L', 'I', 'F', 'E')
#define EB_MAX_STAGES 32

/* Behind the bands. */
typedef struct {
    float stage_seconds;
} eb_life;

enum { /* after the bands' features */
       EB_LIFE_AGE,
       EB_LIFE_RPM,
       EB_LIFE_RISE,
       EB_LIFE_QUANTILES, /* 10%, 50%, 90% */
       EB_LIFE_FEATURES = EB_LIFE_QUANTILES + 3
};

typedef struct {
    float last, before_last, lowest;
} eb_band_history;

/* Then a history per band. */
typedef struct {
    float age_seconds; /* negative if unknown */
    uint32_t has_windows;
} eb_history;

EB_INLINE size_t eb_history_bytes(const eb_model *model) {
    return sizeof(eb_history) + (model->feature_count - EB_LIFE_FEATURES) * sizeof(eb_band_history);
}

/* Adds a window's bands to the history, and writes the features that follow them. */
void eb_recall_history(eb_history *history, float rpm, float *features, uint32_t band_count);

/* Writes the quantiles, in seconds, of the window that was last scored. Its result then names
 * the stage that holds the median, since the likeliest of so many says little. */
void eb_life_quantiles(const eb_model *model, const eb_workspace *workspace, float quantiles[3],
                       eb_result *result);

#endif
