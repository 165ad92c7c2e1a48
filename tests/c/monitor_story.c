/* Plays a machine that runs well, grows loud and then loses its sensor, and writes each
 * verdict's alarms and the monitor's last state. Its signal is whole numbers, alike on any core. */
#include "board.h"
#include "edgebayes_monitor.h"
#include "model.h"

#define SECONDS_EACH 4
#define RPM 1800.0f

static eb_model model;
static eb_workspace workspace;
static eb_stream stream;
static eb_monitor monitor;
static char scratch[MODEL_WORKSPACE_BYTES], windows[MODEL_STREAM_BYTES];

void report_fault(uint32_t cause, uint32_t address) { (void)cause, (void)address; }

static void play(int32_t shaft, int32_t hiss) {
    static uint32_t noise;
    const int32_t turn = MODEL_SAMPLE_RATE * 60 / (int32_t)RPM;
    for (int32_t at = 0; at < SECONDS_EACH * MODEL_SAMPLE_RATE; at++) {
        const int32_t ramp = 2 * (at % turn) - turn;
        noise = noise * 1664525u + 1013904223u;
        const float sample =
            (float)(shaft * (ramp < 0 ? -ramp : ramp) + hiss * (int32_t)(noise >> 24)) / 4096;
        const eb_drive drive = {RPM, 1};
        eb_result result;
        eb_verdict verdict;
        eb_monitor_listen(&monitor, &sample, eb_stream_push(&stream, &sample, 1), 1);
        if (eb_stream_process(&stream, &workspace, &result) == EB_SUCCESS) {
            eb_monitor_judge(&monitor, &stream, &result, drive, &verdict);
            board_write((const uint8_t *)&verdict.raised, sizeof verdict.raised);
        }
    }
}

int main(void) {
    static const eb_monitor_config config = {.hold_seconds = 0.1f, .learn_seconds = 8};
    if (eb_model_open(&model, model_blob, sizeof model_blob) != EB_SUCCESS ||
        eb_stream_init(&stream, &model, windows, sizeof windows) != EB_SUCCESS) {
        return 1;
    }
    eb_workspace_init(&workspace, scratch, sizeof scratch);
    eb_stream_set_speed(&stream, RPM);
    eb_monitor_init(&monitor, &config);
    eb_monitor_learn(&monitor, 0);
    play(8, 1), play(8, 1), play(8, 1), play(80, 10);
    if (eb_monitor_restore(&monitor, eb_monitor_seal(&monitor)) != EB_SUCCESS) {
        return 1;
    }
    play(0, 0), play(0, 0);
    board_write((const uint8_t *)eb_monitor_seal(&monitor), sizeof(eb_monitor_state));
    return 0;
}
