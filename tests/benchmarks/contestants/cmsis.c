/* CMSIS-DSP: its Gaussian naive Bayes on a row, the whole chain on a window, or its FFT alone. */
#include "arm_math.h"
#include "contestant.h"
#include "data.h"

#if !defined(FFT_ONLY)
static const arm_gaussian_naive_bayes_instance_f32 model = {FEATURES,  CLASSES, means,
                                                            variances, priors,  0.0f};
static float log_scores[CLASSES], scratch[CLASSES];
#endif

#if !defined(WINDOW)
void prepare(void) {}

void stage(const float *input) { (void)input; }

uint32_t answer(const float *row) {
    return arm_gaussian_naive_bayes_predict_f32(&model, row, log_scores, scratch);
}
#else
static arm_rfft_fast_instance_f32 fft;
static float centred[WINDOW], squares[WINDOW], spectrum[WINDOW + 2];

void prepare(void) { arm_rfft_fast_init_f32(&fft, WINDOW); }

static void transform(void) {
#if defined(ARM_MATH_NEON)
    arm_rfft_fast_f32(&fft, centred, spectrum, squares, 0);
#else
    arm_rfft_fast_f32(&fft, centred, spectrum, 0);
#endif
}

#if defined(FFT_ONLY)
void stage(const float *input) { memcpy(centred, input, sizeof centred); }

uint32_t answer(const float *input) {
    (void)input;
    transform();
    return 0;
}
#else
#define BANDS (FEATURES - 3)

static float energies[FEATURES], features[FEATURES];

void stage(const float *input) { (void)input; }

uint32_t answer(const float *samples) {
    float mean, variance, peak, fourth;
    arm_mean_f32(samples, WINDOW, &mean);
    arm_offset_f32(samples, -mean, centred, WINDOW);
    arm_mult_f32(centred, centred, squares, WINDOW);
    arm_mean_f32(squares, WINDOW, &variance);
#if defined(ARM_MATH_NEON) /* the fastest of the library's maxima on each core */
    uint32_t where;
    arm_max_f32(squares, WINDOW, &peak, &where);
#else
    arm_max_no_idx_f32(squares, WINDOW, &peak);
#endif
    arm_power_f32(squares, WINDOW, &fourth);
    arm_mult_f32(centred, hann, centred, WINDOW);
    transform();
    arm_cmplx_mag_squared_f32(spectrum, squares, WINDOW / 2);
    for (int band = 0; band < BANDS; band++) {
        float sum = 0.0f;
        for (int bin = 0; bin < WINDOW / 2 / BANDS; bin++) {
            sum += squares[band * (WINDOW / 2 / BANDS) + bin];
        }
        energies[band] = sum;
    }
    energies[BANDS] = variance;
    energies[BANDS + 1] = peak / variance;
    energies[BANDS + 2] = fourth / WINDOW / (variance * variance);
    arm_vlog_f32(energies, features, FEATURES);
    return arm_gaussian_naive_bayes_predict_f32(&model, features, log_scores, scratch);
}
#endif
#endif
