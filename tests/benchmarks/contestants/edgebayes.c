/* Our runtime on a row or a window, explaining a row, or its FFT alone. */
#include "contestant.h"
#include "data.h"
#include "fft.h"

#if defined(FFT_ONLY)
static eb_fft fft;
static _Alignas(EB_ALIGNMENT) float samples[WINDOW], power[WINDOW / 2 + 2 * EB_POWER_MARGIN];
static _Alignas(EB_ALIGNMENT) uint8_t tables[16 * WINDOW];

void prepare(void) { eb_fft_init(&fft, WINDOW, tables); }

void stage(const float *input) {
    for (size_t i = 0; i < WINDOW; i++) {
        samples[i] = input[i];
    }
}

uint32_t answer(const float *input) {
    (void)input;
    eb_fft_power(&fft, samples, power + EB_POWER_MARGIN);
    return 0;
}
#else
static eb_model model;
static eb_workspace workspace;
static uint8_t scratch[WORKSPACE_BYTES];
#if defined(WINDOW)
static eb_stream stream;
static uint8_t stream_memory[STREAM_BYTES];
#endif

void prepare(void) {
    eb_model_open(&model, blob, sizeof blob);
    eb_workspace_init(&workspace, scratch, sizeof scratch);
#if defined(WINDOW)
    eb_stream_init(&stream, &model, stream_memory, sizeof stream_memory);
#endif
}

void stage(const float *input) { (void)input; }

uint32_t answer(const float *input) {
    eb_explanation why;
#if defined(WINDOW)
    eb_stream_push(&stream, input, WINDOW);
    eb_stream_process(&stream, &workspace, &why.result);
#elif defined(EXPLAIN)
    static eb_term terms[TERMS];
    eb_explain(&model, &workspace, input, FEATURES, &why, terms, TERMS);
#else
    eb_classify(&model, &workspace, input, FEATURES, &why.result);
#endif
    return (uint32_t)why.result.class_index;
}
#endif
