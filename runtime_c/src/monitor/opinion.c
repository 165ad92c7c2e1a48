/* Reads a window's result and features, whichever front end made them. */
#include "../baseline.h"
#include "../orders.h"
#include "../table.h"
#include "monitoring.h"

#define HEALTHY_WORDS "normal,healthy,good,ok,baseline"
#define STOPPED_WORDS "off,stopped,idle,standstill"
#define FAULT_WORDS "outer,inner,ball,cage"
#define RANGE_MARGIN_DB 10.0f /* the trainer widens each feature's range by this, or more */

EB_INLINE int is_letter(char c) { return (uint32_t)((c | 0x20) - 'a') < 26; }

/* The place in `list` of the name, or with `is_loose` of its first word in any case; or -1. */
static int place_in(const char *list, const char *name, int is_loose) {
    for (int place = 0;; place++, list++) {
        const char *at = name;
        for (; *list != ',' && *list != 0 && (is_loose ? *at | 0x20 : *at) == *list; list++) {
            at++;
        }
        if ((*list == ',' || *list == 0) && (is_loose ? !is_letter(*at) : *at == 0)) {
            return place;
        }
        while (*list != ',' && *list != 0) {
            list++;
        }
        if (*list == 0) {
            return -1;
        }
    }
}

static int is_healthy(const eb_monitor *monitor, const char *name) {
    const char *own = monitor->config.healthy;
    return place_in(own != NULL ? own : HEALTHY_WORDS, name, own == NULL) >= 0;
}

int eb_monitor_knows_health(const eb_monitor *monitor, const eb_model *model) {
    int knows = model->front_end_tag == EB_TAG_BASE;
    for (uint32_t i = 0; !knows && i < model->class_count; i++) {
        knows = is_healthy(monitor, eb_class_name(model, (int32_t)i));
    }
    return knows;
}

float eb_monitor_unit(const eb_model *model) {
    const eb_orders *orders = (const eb_orders *)model->front_end;
    const int has_velocity = model->sample_rate != 0 && model->front_end_tag == EB_TAG_ORDR &&
                             orders->velocity_every != 0;
    return has_velocity ? orders->mm_s2_per_unit : 0.0f;
}

/* "Unfamiliar" has no direction, and a machine at rest is as unfamiliar as a failing one. */
static void compare_with_training(const eb_model *model, const float *features,
                                  eb_opinion *opinion) {
    if (model->block_count == 0 || model->blocks[0].tag != EB_TAG_GRID) {
        return;
    }
    const eb_table *grid = (const eb_table *)model->blocks[0].section;
    for (uint32_t i = 0; i < grid->count; i++) {
        const float value = features[model->picks != NULL ? model->picks[i] : i];
        const float over = value - eb_float_of(eb_grid_ranges(grid)[i].high) + RANGE_MARGIN_DB;
        const float under = eb_float_of(eb_grid_ranges(grid)[i].low) + RANGE_MARGIN_DB - value;
        opinion->over += over > 0.0f ? over / (float)grid->count : 0.0f;
        opinion->under += under > 0.0f ? under / (float)grid->count : 0.0f;
    }
}

void eb_read_opinion(const eb_monitor *monitor, const eb_stream *stream, const eb_result *result,
                     eb_opinion *opinion, float fault_db[EB_MONITOR_FAULTS]) {
    const eb_model *model = stream->model;
    const float *features = eb_stream_features(stream);
    opinion->has_orders = model->front_end_tag == EB_TAG_ORDR;
    const int is_of_health_alone = model->front_end_tag == EB_TAG_BASE;
    opinion->has_faults = !is_of_health_alone && eb_monitor_knows_health(monitor, model);
    opinion->combs = opinion->has_orders ? features + EB_COMBS : NULL;
    opinion->comb = opinion->has_orders ? place_in(FAULT_WORDS, result->label, 1) : -1;
    opinion->anomaly = eb_stream_reading(stream, EB_READING_ANOMALY);
    opinion->over = opinion->under = 0.0f;
    for (int i = 0; i < EB_MONITOR_FAULTS; i++) {
        fault_db[i] = opinion->has_orders ? features[EB_LINES + 3 * i + 2] : EB_NOT_MEASURED;
    }
    if (!opinion->has_orders) {
        compare_with_training(model, features, opinion);
    }
    if (is_of_health_alone || is_healthy(monitor, result->label)) {
        opinion->meaning = EB_HEALTHY_CLASS;
    } else if (place_in(STOPPED_WORDS, result->label, 1) >= 0) {
        opinion->meaning = EB_STOPPED_CLASS;
    } else {
        opinion->meaning = opinion->has_faults ? EB_FAULT_CLASS : EB_NEUTRAL_CLASS;
    }
}
