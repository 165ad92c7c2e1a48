/* Only low harmonics are used: bearing lines crowd the higher ones (3.05x, 4.95x) and pull the
 * estimate. Even harmonics never confirm alone, or half and one and a half times the speed would
 * pass. The envelope may support a speed but never moves it: common bearings have sidebands at
 * 0.95x and 1.05x. */
#include "shaft.h"

#define RANGE_AT_1X 0.07f
#define RANGE_AT_2X 0.04f
#define CANDIDATE_DB 8.0f
#define CONFIRMING_DB 11.0f /* and 1 dB more for each percent beyond the free ones */
#define TWO_LINES_DB 3.0f   /* two odd lines together may each be this much lower */
#define FREE_PERCENT 4.0f
#define RIVAL_DB 15.0f

typedef struct {
    float unit, support, evidence_db;
} eb_candidate;

EB_OUTLINE eb_peak harmonic(const eb_level *levels, int number, float unit, float turns) {
    return eb_find_peak(levels, eb_product((float)number, unit), (float)(number + 1) * 0.25f,
                        turns);
}

EB_INLINE float percent_off(float unit, float turns) {
    return eb_product(100.0f, eb_distance(unit / turns, 1.0f));
}

EB_OUTLINE eb_candidate weigh(const eb_level *raw, const eb_level *envelope, float unit,
                              float turns) {
    const eb_peak one = harmonic(raw, 1, unit, turns), two = harmonic(raw, 2, unit, turns);
    const float three = harmonic(raw, 3, unit, turns).height;
    float swells[3];
    for (int i = 0; i < 3; i++) {
        swells[i] = harmonic(envelope, i + 1, unit, turns).height;
    }
    const float first = eb_larger(one.height, swells[0]), third = eb_larger(three, swells[2]);
    const float even_and_odd = eb_smaller(two.height, three);
    const float two_odd = eb_larger(eb_smaller(one.height, swells[0]), eb_smaller(first, third));
    const float lesser = two.height + swells[0] + swells[1];
    eb_candidate candidate = {unit,
                              one.height + eb_product(lesser, 0.5f) - percent_off(unit, turns),
                              eb_larger(eb_larger(first, even_and_odd), two_odd + TWO_LINES_DB)};
    if (eb_larger(one.height, two.height) >= CONFIRMING_DB) {
        const float share = 0.5f + (two.height - one.height) / 20.0f;
        candidate.unit = one.bin + eb_product(eb_smaller(eb_larger(share, 0.0f), 1.0f),
                                              eb_product(two.bin, 0.5f) - one.bin);
    }
    return candidate;
}

eb_shaft eb_find_shaft(const eb_level *raw, const eb_level *envelope, float turns) {
    eb_candidate best = weigh(raw, envelope, turns, turns);
    for (int number = 1; number <= 2; number++) {
        const float centre = (float)number * turns;
        const eb_peak peak = eb_find_peak(
            raw, centre, eb_product(centre, number == 1 ? RANGE_AT_1X : RANGE_AT_2X), turns);
        if (peak.height >= CANDIDATE_DB) {
            const eb_candidate other = weigh(raw, envelope, peak.bin / (float)number, turns);
            best = other.support > best.support ? other : best;
        }
    }
    eb_shaft shaft = {best.evidence_db >= CANDIDATE_DB ? best.unit : turns, 0};
    const float doubt_db = eb_larger(percent_off(shaft.unit, turns) - FREE_PERCENT, 0.0f);
    shaft.is_confirmed = best.evidence_db >= CONFIRMING_DB + doubt_db;
    return shaft;
}

int eb_has_rival_shaft(const eb_level *levels, float unit, float turns) {
    static const float gaps[][2] = {{0.78f, 0.18f}, {1.24f, 0.2f}, {1.68f, 0.24f}, {2.14f, 0.06f}};
    int found = 0;
    for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++) {
        const float centre = eb_product(gaps[i][0], unit), reach = eb_product(gaps[i][1], unit);
        found |= eb_find_peak(levels, centre, reach, turns).height >= RIVAL_DB;
    }
    return found;
}
