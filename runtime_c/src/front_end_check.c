/* Opens a front end's section. Apart from the front ends, so that opening links none in. */
#include "baseline.h"
#include "life.h"
#include "orders.h"
#include "sections.h"
#include "sparse_section.h"

EB_INLINE int is_power_of_two(uint32_t n) { return n != 0 && (n & (n - 1)) == 0; }

/* For positive bounds. In integers, so that opening needs no floating point. */
EB_INLINE int is_between(const float *value, float low, float high) {
    return *(const eb_word *)value - eb_bits_of(low) <= eb_bits_of(high) - eb_bits_of(low);
}

#if defined(EB_WITH_BANDS)
/* `trailer` bytes follow the runs, at a multiple of four, and `added` features follow theirs. */
static int open_bands(eb_model *model, eb_section section, uint32_t trailer, uint32_t added) {
    const eb_bands *bands = (const eb_bands *)section.data;
    if (section.length < sizeof *bands || bands->run_count - 1 >= EB_MAX_FEATURES ||
        section.length != eb_round_up(eb_bands_bytes(bands), trailer ? 4 : 1) + trailer ||
        bands->sample_rate == 0 || !is_power_of_two(bands->window) ||
        bands->window < EB_MIN_WINDOW || bands->window > EB_MAX_WINDOW ||
        bands->axes > EB_MAX_AXES || bands->flags >= EB_BANDS_RMS << EB_BANDS_STATISTICS) {
        return 0;
    }
    uint32_t per_axis = 0;
    for (uint32_t i = 0; i < bands->run_count; i++) {
        const eb_band_run *run = eb_band_runs(bands) + i;
        if (!is_power_of_two(run->width) || run->count == 0 ||
            run->skipped_bins + (uint32_t)run->width * run->count > bands->window / 2) {
            return 0;
        }
        per_axis += run->count;
    }
    for (uint32_t i = 0; i < EB_BANDS_STATISTICS; i++) {
        per_axis += (bands->flags & EB_BANDS_RMS << i) != 0;
    }
    model->sample_rate = bands->sample_rate;
    model->window = bands->window;
    model->axes = bands->axes;
    return per_axis * bands->axes + added == model->feature_count &&
           (added == 0 || bands->axes != 0);
}
#endif

#if !defined(EB_WITHOUT_BASE)
static int open_baseline(eb_model *model, eb_section section) {
    const uint32_t trailer = model->column_count * (uint32_t)sizeof(eb_operating_point);
    if (!open_bands(model, section, trailer, EB_BASELINE_FEATURES)) {
        return 0;
    }
    const eb_operating_point *points =
        (const eb_operating_point *)eb_after_bands((const eb_bands *)section.data);
    int sound = model->class_count == 1;
    for (uint32_t i = 0; i < model->column_count; i++) {
        /* Both are exact as floats, so the anomaly score never divides by zero. */
        sound &= model->limits[i] > -(1 << 24) && model->limits[i] < points[i].usual_score &&
                 points[i].usual_score <= 0;
    }
    return sound;
}
#endif

#if !defined(EB_WITHOUT_LIFE)
static int open_life(eb_model *model, eb_section section) {
    if (!open_bands(model, section, sizeof(eb_life), EB_LIFE_FEATURES)) {
        return 0;
    }
    const eb_life *life = (const eb_life *)eb_after_bands((const eb_bands *)section.data);
    return model->class_count <= EB_MAX_STAGES && is_between(&life->stage_seconds, 1e-6f, 1e12f);
}
#endif

#if !defined(EB_WITHOUT_ORDR)
static int bearing_is_sound(const eb_bearing *bearing) {
    int sound = is_between(bearing->orders + EB_CAGE, EB_LOWEST_CAGE_ORDER, EB_HIGHEST_CAGE_ORDER);
    for (int fault = 0; fault < EB_FAULTS; fault++) {
        sound &= fault == EB_CAGE ||
                 is_between(bearing->orders + fault, EB_LOWEST_ORDER, EB_HIGHEST_ORDER);
        sound &= is_between(bearing->loose_slip + fault, 0.0f, EB_WIDEST_SLIP);
    }
    return sound;
}

static int open_orders(eb_model *model, eb_section section) {
    const eb_orders *orders = (const eb_orders *)section.data;
    if (section.length < sizeof *orders || orders->bearing_count - 1u >= EB_MAX_BEARINGS ||
        orders->ignored_count > EB_MAX_IGNORED_ORDERS ||
        section.length != sizeof *orders + orders->bearing_count * sizeof(eb_bearing) +
                              orders->ignored_count * sizeof(float)) {
        return 0;
    }
    int sound =
        orders->sample_rate - 1 < EB_MAX_ORDER_RATE && model->feature_count == EB_ORDER_FEATURES;
    for (uint32_t i = 0; i < orders->bearing_count; i++) {
        sound &= bearing_is_sound(eb_bearings(orders) + i);
    }
    for (uint32_t i = 0; i < orders->ignored_count; i++) {
        sound &= is_between(eb_ignored_orders(orders) + i, EB_LOWEST_CAGE_ORDER, EB_WINDOW_TURNS);
    }
    model->sample_rate = orders->sample_rate;
    model->axes = 1;
    return sound;
}
#endif

EB_COLD eb_error eb_open_front_end(eb_model *model, uint32_t tag, eb_section section) {
    const int is_first = model->front_end == NULL;
    model->front_end = section.data;
    model->front_end_tag = tag;
    switch (tag) {
#if !defined(EB_WITHOUT_BAND)
    case EB_TAG_BAND:
        return is_first && open_bands(model, section, 0, 0) ? EB_SUCCESS : EB_ERROR_MALFORMED;
#endif
#if !defined(EB_WITHOUT_BASE)
    case EB_TAG_BASE:
        return is_first && open_baseline(model, section) ? EB_SUCCESS : EB_ERROR_MALFORMED;
#endif
#if !defined(EB_WITHOUT_LIFE)
    case EB_TAG_LIFE:
        return is_first && open_life(model, section) ? EB_SUCCESS : EB_ERROR_MALFORMED;
#endif
#if !defined(EB_WITHOUT_ORDR)
    case EB_TAG_ORDR:
        return is_first && open_orders(model, section) ? EB_SUCCESS : EB_ERROR_MALFORMED;
#endif
#if !defined(EB_WITHOUT_SPRS)
    case EB_TAG_SPRS:
        return is_first && eb_sparse_is_sound(model, section) ? EB_SUCCESS : EB_ERROR_MALFORMED;
#endif
    default:
        (void)is_first;
        return EB_ERROR_UNKNOWN_SECTION;
    }
}
