/* Octave levels by Haar's transform. They are averaged in dB over short blocks, in which a knock
 * counts for little. */
#include "../decibels.h"
#include "monitoring.h"

#define OCTAVES 4
#define PADDED_LEVELS 8
#define FAINTEST_POWER 1e-30f

/* Leaves the sums of `pairs` pairs at the start, and returns the energy of their differences. */
static float halve(float *values, uint32_t pairs) {
    eb_sum energy = eb_sum_zero();
    for (uint32_t at = 0; at < pairs;) {
        EB_UNROLL
        for (int part = 0; part < EB_SUM_VECTORS; part++, at += EB_LANES) {
            eb_vec pair[EB_MAX_AXES];
            eb_load_axes(values + 2 * at, 2, pair);
            const eb_vec difference = eb_sub(pair[0], pair[1]);
            energy.part[part] = eb_mul_add(energy.part[part], difference, difference);
            eb_store(values + at, eb_add(pair[0], pair[1]));
        }
    }
    return eb_sum_total(energy);
}

static float energy_about_mean(const float *values, uint32_t count) {
    float sum = 0.0f, energy = 0.0f;
    for (uint32_t i = 0; i < count; i++) {
        sum += values[i];
    }
    const float mean = eb_product(sum, 1.0f / (float)count);
    for (uint32_t i = 0; i < count; i++) {
        energy += eb_product(values[i] - mean, values[i] - mean);
    }
    return energy;
}

static void hear_block(eb_ear *ear, uint32_t axes) {
    float powers[PADDED_LEVELS];
    for (int i = 0; i < PADDED_LEVELS; i += EB_LANES) {
        eb_store(powers + i, eb_splat(FAINTEST_POWER));
    }
    for (uint32_t axis = 0; axis < axes; axis++) {
        float scale = 1.0f / EB_MONITOR_BLOCK;
        for (int octave = 0; octave < OCTAVES; octave++) {
            const float energy = halve(ear->block[axis], (EB_MONITOR_BLOCK / 2u) >> octave);
            scale *= 0.5f;
            powers[octave] += eb_product(energy, scale);
        }
        powers[OCTAVES] +=
            eb_product(energy_about_mean(ear->block[axis], EB_MONITOR_BLOCK >> OCTAVES), scale);
    }
    for (int i = 0; i < EB_WHOLE_LEVEL; i++) {
        powers[EB_WHOLE_LEVEL] += powers[i];
    }
    if (!eb_is_measured(powers[EB_WHOLE_LEVEL])) {
        return;
    }
    for (int i = 0; i < PADDED_LEVELS; i += EB_LANES) {
        eb_store(powers + i, eb_decibels(eb_load(powers + i)));
    }
    for (int i = 0; i < EB_MONITOR_LEVELS; i++) {
        ear->sums[i] += powers[i];
    }
    ear->blocks++;
}

void eb_monitor_listen(eb_monitor *monitor, const float *samples, size_t instants, uint32_t axes) {
    eb_ear *ear = &monitor->ear;
    while (instants != 0 && axes - 1 < EB_MAX_AXES) {
        const uint32_t room = EB_MONITOR_BLOCK - ear->filled;
        const uint32_t count = instants < room ? (uint32_t)instants : room;
        uint32_t at = 0;
        for (; axes == 1 && count - at >= EB_LANES; at += EB_LANES) {
            eb_store(ear->block[0] + ear->filled + at, eb_load(samples + at));
        }
        for (; at < count; at++) {
            for (uint32_t axis = 0; axis < axes; axis++) {
                ear->block[axis][ear->filled + at] = samples[at * axes + axis];
            }
        }
        samples += count * axes, instants -= count;
        ear->instants += count;
        ear->filled = (ear->filled + count) % EB_MONITOR_BLOCK;
        if (ear->filled == 0) {
            hear_block(ear, axes);
        }
    }
}

void eb_monitor_lost(eb_monitor *monitor) {
    eb_ear *ear = &monitor->ear;
    ear->filled = ear->blocks = ear->instants = ear->has_levels = 0;
    eb_wipe(ear->sums, sizeof ear->sums);
}

const float *eb_ear_take(eb_ear *ear) {
    for (int i = 0; ear->blocks != 0 && i < EB_MONITOR_LEVELS; i++) {
        ear->levels[i] = ear->sums[i] / (float)ear->blocks;
        ear->sums[i] = 0.0f;
        ear->has_levels = 1;
    }
    ear->blocks = ear->instants = 0;
    return ear->has_levels ? ear->levels : NULL;
}
