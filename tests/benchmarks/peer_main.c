/* Times a peer on a board, on the rows of a generated peer_data.h. For each row it writes the
 * counter's ticks and the label; the first pair is the cost of timing nothing. */
#include "board.h"
#include "peer_data.h"

#if defined(EMLEARN)
#include "eml_bayes.h"

static EmlBayesModel model = {CLASSES, FEATURES, (EmlBayesSummary *)summaries};

static void prepare(void) {}

static uint32_t classify(const float *row) {
    return (uint32_t)eml_bayes_predict(&model, row, FEATURES);
}
#else
#include "arm_math.h"

static const arm_gaussian_naive_bayes_instance_f32 model = {FEATURES,  CLASSES, means,
                                                            variances, priors,  0.0f};
static float log_scores[CLASSES], scratch[CLASSES];

#if !defined(WINDOW)
static void prepare(void) {}

static uint32_t classify(const float *row) {
    return arm_gaussian_naive_bayes_predict_f32(&model, row, log_scores, scratch);
}
#else
#define BANDS (FEATURES - 3)

static arm_rfft_fast_instance_f32 fft;
static float centred[WINDOW], squares[WINDOW], spectrum[WINDOW + 2], energies[FEATURES];
static float features[FEATURES];

static void prepare(void) { arm_rfft_fast_init_f32(&fft, WINDOW); }

static uint32_t classify(const float *samples) {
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
#if defined(ARM_MATH_NEON)
    arm_rfft_fast_f32(&fft, centred, spectrum, squares, 0);
#else
    arm_rfft_fast_f32(&fft, centred, spectrum, 0);
#endif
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

void report_fault(uint32_t cause, uint32_t address) { (void)cause, (void)address; }

int main(void) {
    uint32_t answer[2] = {0, 0};
    prepare();
    board_count_start();
    answer[0] = board_count_stop();
    board_write((const uint8_t *)answer, sizeof answer);
    for (size_t i = 0; i < ROWS; i++) {
        board_count_start();
        answer[1] = classify(rows + i * (sizeof rows / sizeof *rows / ROWS));
        answer[0] = board_count_stop();
        board_write((const uint8_t *)answer, sizeof answer);
    }
    return 0;
}
