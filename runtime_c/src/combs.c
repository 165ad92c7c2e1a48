#include "combs.h"
#include "vector/vector.h"

#define TEETH 6
#define TOOTH_CAP (20 * EB_DB) /* so that one line cannot make a comb */
#define NOISE_DB 2.2f          /* what a bin of noise adds on average */
#define STRAY_FROM (10 * EB_DB)
#define BIN 65536 /* positions count in these parts of a bin */
#define SKIRT_BINS 4

EB_INLINE int32_t position_of(float bins) { return (int32_t)(bins * BIN); }
EB_INLINE int32_t nearest_bin(int32_t position) { return (position + BIN / 2) >> 16; }

/* A line may lie 0.2 bins and 0.1% from where it is due. Past that, Hann's main lobe falls by 6 dB
 * times the squared distance. */
EB_INLINE void mask_side(eb_evidence *evidence, int32_t centre, int32_t bin, int32_t direction) {
    const int32_t line = evidence->levels[nearest_bin(centre)];
    const int32_t bottom = eb_floor_at(evidence->floor, bin);
    int32_t away = (bin * BIN - centre) * direction - BIN / 5 - centre / 1000;
    for (int i = 0; i < SKIRT_BINS && (uint32_t)bin < EB_BINS; i++, bin += direction, away += BIN) {
        const int32_t past = away > 0 ? away >> 8 : 0;
        const int32_t skirt = line - (6 * past * past >> 8);
        if (skirt <= bottom) {
            return;
        }
        const int32_t height = evidence->levels[bin] > skirt ? evidence->levels[bin] - skirt : 0;
        evidence->heights[bin] = height < evidence->heights[bin] ? height : evidence->heights[bin];
    }
}

void eb_mask_lines(eb_evidence *evidence, float spacing) {
    const int32_t step = position_of(spacing);
    for (int32_t centre = step; centre < (EB_BINS - 1) * BIN; centre += step) {
        if (evidence->heights[nearest_bin(centre)] == 0) {
            continue; /* no line stands here, or it is masked already */
        }
        mask_side(evidence, centre, centre / BIN, -1);
        mask_side(evidence, centre, centre / BIN + 1, 1);
    }
}

static int32_t teeth_below(float top, float spacing) {
    const int32_t teeth = (int32_t)(top / spacing);
    return teeth < 1 ? 1 : teeth > TEETH ? TEETH : teeth;
}

EB_INLINE int32_t tooth_sum(const eb_level *heights, int32_t spacing, int32_t offset,
                            int32_t teeth) {
    uint32_t at = (uint32_t)(offset + BIN / 2);
    int32_t sum = 0;
    EB_UNROLL
    for (int32_t i = 0; i < TEETH; i++) {
        at += (uint32_t)spacing;
        sum += heights[at / BIN] < TOOTH_CAP ? heights[at / BIN] : TOOTH_CAP;
        if (i + 1 == teeth) {
            break;
        }
    }
    return sum;
}

static float score_of(int32_t sum, int32_t teeth) {
    static const float roots[TEETH] = {1.0f, 1.4142135f, 1.7320508f, 2.0f, 2.236068f, 2.4494898f};
    return (eb_in_db(sum) - eb_product(NOISE_DB, (float)teeth)) / roots[teeth - 1];
}

eb_comb eb_best_comb(const eb_evidence *evidence, float spacing, float slip) {
    const int32_t teeth = teeth_below(evidence->top, spacing * (1.0f + slip));
    const int32_t reach = (int32_t)(eb_product(slip * spacing, (float)teeth) + 0.5f);
    const int32_t step = BIN / teeth; /* moves the last tooth by one bin */
    int32_t best = -1, where = 0, trial = position_of(spacing) - reach * step;
    for (int32_t i = -reach; i <= reach; i++, trial += step) {
        const int32_t sum = tooth_sum(evidence->heights, trial, 0, teeth);
        if (sum > best) {
            best = sum, where = trial;
        }
    }
    eb_comb comb = {score_of(best, teeth), eb_product((float)where, 1.0f / BIN)};
    return comb;
}

float eb_sideband_score(const eb_evidence *evidence, float spacing, float offset) {
    const int32_t teeth = teeth_below(evidence->top - offset, spacing);
    int32_t sum = 0;
    for (int32_t side = -1; side <= 1; side += 2) {
        sum +=
            tooth_sum(evidence->heights, position_of(spacing), side * position_of(offset), teeth);
    }
    return score_of(sum / 2, teeth);
}

eb_tooth eb_tallest_tooth(const eb_evidence *evidence, float spacing) {
    int32_t number = 1, bin = nearest_bin(position_of(spacing));
    for (int32_t other = teeth_below(evidence->top, spacing); other > 1; other--) {
        const int32_t at = nearest_bin(other * position_of(spacing));
        if (evidence->heights[at] > evidence->heights[bin]) {
            number = other, bin = at;
        }
    }
    const eb_level *levels = evidence->levels;
    bin += eb_is_peak(levels + bin + 1) - eb_is_peak(levels + bin - 1);
    eb_tooth tooth = {spacing, (float)number,
                      eb_in_db(levels[bin] - eb_floor_at(evidence->floor, bin))};
    if (eb_is_peak(levels + bin)) {
        tooth.spacing = ((float)bin + eb_vertex(levels + bin)) / tooth.number;
    }
    return tooth;
}

float eb_stray_lines(const eb_evidence *evidence) {
    const eb_level *end = evidence->heights + (int32_t)evidence->top / 4 * 4;
    eb_uvec sum = eb_usplat(0);
    for (const eb_level *at = evidence->heights; at != end; at += EB_LANES) {
        sum += eb_max_signed(eb_load_words(at) - STRAY_FROM, eb_usplat(0));
    }
    return (float)eb_lanes_sum(sum) / STRAY_FROM;
}
