/* A window of cells to the evidence for each fault. */
#include "combs.h"
#include "shaft.h"
#include "vector/channels.h"
#include "waveform.h"

#define TOP_ORDER 31.0f
#define SLIP 0.02f
#define IGNORED_SLIP 0.005f
#define AUDIBLE_COMB 8.0f
#define LIMIT 8.0f /* an envelope saturates at this many geometric means, which tames knocks */
#define QUIETEST_CODE (16u << 8)
#define LOUDEST_CODE (240u << 8)
#define CONFIRMING_COMB 20.0f /* a race's comb this clear confirms a speed that shows no line */
#define LEVEL_OF_UNIT_RMS_DB 63.2163f /* of a tone, in the spectrum of a window */

EB_INLINE eb_uvec codes_at(const uint32_t *pairs, int is_high) {
    const eb_uvec both = eb_load_words(pairs);
    return is_high ? both >> 16 : both & 0xffffu;
}

/* Nearly the geometric mean, as a code. */
EB_OUTLINE uint32_t typical_code(const uint32_t *pairs, uint32_t count, int is_high) {
    eb_uvec whole = eb_usplat(0), high = eb_usplat(0);
    for (const uint32_t *end = pairs + count; pairs != end; pairs += EB_QUAD) {
        EB_UNROLL
        for (int i = 0; i < EB_QUAD; i += EB_LANES) {
            whole += eb_load_words(pairs + i);
            high += codes_at(pairs + i, 1);
        }
    }
    return eb_lanes_sum(is_high ? high : whole - (high << 16)) / count;
}

/* Writes knee / (envelope + knee), which has no gain left in it, and returns its mean. */
EB_INLINE float saturate_half(const uint32_t *pairs, uint32_t count, float knee, float *to,
                              int is_high) {
    eb_sum sum = eb_sum_zero();
    for (const uint32_t *end = pairs + count; pairs != end; pairs += EB_QUAD) {
        eb_vec v[4];
        EB_UNROLL
        for (int i = 0; i < 4; i++) {
            const eb_uvec codes = codes_at(pairs + i * EB_LANES, is_high);
            v[i] = eb_splat(knee) / eb_add(eb_as_floats(codes << EB_CODE_SHIFT), eb_splat(knee));
            sum.part[i % EB_SUM_VECTORS] = eb_add(sum.part[i % EB_SUM_VECTORS], v[i]);
        }
        eb_store_quad(&to, v);
    }
    return eb_sum_total(sum) / (float)count;
}

/* Leaves a channel's levels where the raw cells were, and the mean of its saturated envelope. */
static eb_reason envelope_levels(const eb_fft *fft, eb_cells *cells, uint32_t count, int channel,
                                 float *power, float *mean) {
    const uint32_t *pairs = cells->envelopes + (size_t)channel / 2 * EB_CELLS;
    uint32_t typical = typical_code(pairs, count, channel % 2);
    typical = typical < QUIETEST_CODE ? QUIETEST_CODE : typical;
    typical = typical > LOUDEST_CODE ? LOUDEST_CODE : typical;
    const float knee = eb_product(LIMIT, eb_float_of(typical << EB_CODE_SHIFT));
    *mean = channel % 2 ? saturate_half(pairs, count, knee, cells->raw, 1)
                        : saturate_half(pairs, count, knee, cells->raw, 0);
    if (!eb_is_finite(eb_bits_of(*mean))) {
        return EB_REASON_NOT_FINITE;
    }
    eb_order_levels(fft, cells->raw, count, *mean, power, EB_BINS);
    return typical == QUIETEST_CODE && channel == 0 ? EB_REASON_FLAT : EB_REASON_NONE;
}

/* Keeps each fault's best comb so far. */
static void weigh_bearing(const eb_evidence *evidence, const eb_bearing *bearing, eb_shaft shaft,
                          float handicap, int is_first, float *features) {
    for (int fault = 0; fault < EB_FAULTS; fault++) {
        eb_comb comb = eb_best_comb(evidence, bearing->orders[fault] * shaft.unit,
                                    shaft.is_confirmed ? SLIP : bearing->loose_slip[fault]);
        if (fault == EB_BALL) { /* it rides through the load zone; a race's sideband does not */
            const float cage = eb_product(bearing->orders[EB_CAGE], shaft.unit);
            comb.score =
                eb_product(comb.score + eb_sideband_score(evidence, comb.spacing, cage), 0.5f);
        }
        if (!is_first && comb.score - handicap <= features[EB_COMBS + fault]) {
            continue;
        }
        features[EB_COMBS + fault] = comb.score - handicap;
        const eb_tooth tooth = eb_tallest_tooth(evidence, comb.spacing);
        float *line = features + EB_LINES + 3 * fault;
        line[0] = tooth.spacing / shaft.unit, line[1] = tooth.number, line[2] = tooth.height;
        if (fault == EB_INNER) {
            features[EB_SIDEBANDS] = eb_sideband_score(evidence, comb.spacing, shaft.unit);
        }
    }
}

/* A belt's order is seldom known exactly, so its lines are masked where they are found. */
static void ignore_source(eb_evidence *evidence, float spacing) {
    if (spacing * (1.0f + IGNORED_SLIP) < evidence->top) {
        const eb_comb comb = eb_best_comb(evidence, spacing, IGNORED_SLIP);
        if (comb.score >= AUDIBLE_COMB) {
            eb_mask_lines(evidence, eb_tallest_tooth(evidence, comb.spacing).spacing);
        }
    }
    eb_mask_lines(evidence, spacing);
}

static void weigh_channel(const eb_orders *orders, eb_level *levels, int channel, eb_shaft shaft,
                          float turns, float *features) {
    /* Good bearings show ball-pass combs in narrow bands, most of all in the low one. */
    static const float handicaps[EB_CHANNELS] = {0.0f, 8.0f, 6.0f, 4.0f};
    eb_evidence evidence;
    evidence.levels = levels;
    evidence.heights = levels + EB_BINS;
    evidence.top = TOP_ORDER * turns;
    eb_heights_over_floor(levels, evidence.floor, evidence.heights);
    if (channel == 0) {
        features[EB_SHAFT_COMB] = eb_best_comb(&evidence, shaft.unit, 0.0f).score;
    }
    eb_mask_lines(&evidence, shaft.unit);
    for (uint32_t i = 0; i < orders->ignored_count; i++) {
        ignore_source(&evidence, eb_ignored_orders(orders)[i] * shaft.unit);
    }
    if (channel == 0) {
        features[EB_STRAY] = eb_stray_lines(&evidence);
    }
    for (uint32_t i = 0; i < orders->bearing_count; i++) {
        weigh_bearing(&evidence, eb_bearings(orders) + i, shaft, handicaps[channel],
                      channel == 0 && i == 0, features);
    }
}

static void rank_combs(float *features) {
    const float *combs = features + EB_COMBS;
    float best = eb_larger(combs[0], combs[1]), second = eb_smaller(combs[0], combs[1]);
    for (int fault = 2; fault < EB_FAULTS; fault++) {
        second = eb_larger(second, eb_smaller(best, combs[fault]));
        best = eb_larger(best, combs[fault]);
    }
    features[EB_STRONGEST] = best;
    for (int fault = 0; fault < EB_FAULTS; fault++) {
        features[EB_LEADS + fault] = combs[fault] - (combs[fault] == best ? second : best);
    }
}

eb_reason eb_order_features(const eb_orders *orders, const eb_fft *fft, eb_cells *cells,
                            uint32_t count, float *power, float *features) {
    count -= count % EB_WAVEFORM_MULTIPLE;
    const float turns = (float)count / EB_CELLS_PER_TURN;
    eb_level *levels = (eb_level *)cells->raw;
    eb_waveform waveform;
    eb_reason fault = eb_waveform_inspect(cells->raw, count, &waveform);
    if (fault != EB_REASON_NONE) {
        return fault;
    }
    eb_order_levels(fft, cells->raw, count, waveform.mean, power, EB_SHAFT_BINS);
    for (int i = 0; i < EB_SHAFT_BINS; i += EB_LANES) {
        eb_store_words(cells->raw_levels + i, eb_load_words(levels + i));
    }

    eb_shaft shaft = {turns, 0};
    int has_rival = 0;
    for (int channel = 0; channel < EB_CHANNELS; channel++) {
        float mean = 0.0f;
        fault = envelope_levels(fft, cells, count, channel, power, &mean);
        if (fault != EB_REASON_NONE) {
            return fault;
        }
        if (channel == 0) {
            features[EB_ROUGHNESS] = 100.0f * (1.0f - mean);
            shaft = eb_find_shaft(cells->raw_levels, levels, turns);
            has_rival =
                !shaft.is_confirmed && (eb_has_rival_shaft(cells->raw_levels, shaft.unit, turns) ||
                                        eb_has_rival_shaft(levels, shaft.unit, turns));
        }
        weigh_channel(orders, levels, channel, shaft, turns, features);
    }
    rank_combs(features);
    for (int i = 0; i < 3; i++) {
        const eb_peak peak =
            eb_find_peak(cells->raw_levels, eb_product((float)(i + 1), shaft.unit), 1.0f, turns);
        features[EB_SHAFT_HEIGHTS + i] = peak.height;
        features[EB_SHAFT_LEVELS + i] = peak.level + waveform.gain_db - LEVEL_OF_UNIT_RMS_DB;
    }
    const float race = eb_larger(features[EB_COMBS + EB_OUTER], features[EB_COMBS + EB_INNER]);
    features[EB_ORDER_RPM] = shaft.unit / turns;
    features[EB_ORDER_CONFIRMED] =
        shaft.is_confirmed || (race >= CONFIRMING_COMB && !has_rival) ? 1.0f : 0.0f;
    return EB_REASON_NONE;
}
