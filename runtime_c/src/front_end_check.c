/* Opens a front end's section. Apart from the front ends, so that opening links none in. */
#include "bands.h"
#include "sections.h"

EB_INLINE int is_power_of_two(uint32_t n) { return n != 0 && (n & (n - 1)) == 0; }

#if !defined(EB_WITHOUT_BAND)
static int bands_are_sound(const eb_model *model, eb_section section) {
    const eb_bands *bands = (const eb_bands *)section.data;
    if (section.length < sizeof *bands || bands->run_count - 1 >= EB_MAX_FEATURES ||
        section.length != sizeof *bands + bands->run_count * sizeof(eb_band_run) ||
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
    return per_axis * bands->axes == model->feature_count;
}
#endif

EB_COLD eb_error eb_open_front_end(eb_model *model, uint32_t tag, eb_section section) {
    const int is_first = model->front_end == NULL;
    model->front_end = section.data;
    model->front_end_tag = tag;
#if !defined(EB_WITHOUT_BAND)
    if (tag == EB_TAG_BAND) {
        const eb_bands *bands = (const eb_bands *)section.data;
        if (!is_first || !bands_are_sound(model, section)) {
            return EB_ERROR_MALFORMED;
        }
        model->sample_rate = bands->sample_rate;
        model->window = bands->window;
        model->axes = bands->axes;
        return EB_SUCCESS;
    }
#endif
    (void)is_first;
    return EB_ERROR_UNKNOWN_SECTION;
}
