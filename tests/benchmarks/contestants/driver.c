/* Times a contestant. On a board it writes the counter's ticks and the answer for each input, after
 * a pair for timing nothing. On the host it prints the best seconds per input. */
#include "contestant.h"
#include "data.h"

#define INPUT(i) (inputs + (i) * (sizeof inputs / sizeof *inputs / INPUT_COUNT))

#if defined(ON_HOST)
#include <stdio.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(void) {
    enum { REPEATS = 20 * INPUT_COUNT };
    double best = 1;
    prepare();
    for (double end = now() + 0.2, start = 0; (start = now()) < end;) {
        for (size_t i = 0; i < REPEATS; i++) {
            stage(INPUT(i % INPUT_COUNT));
            answer(INPUT(i % INPUT_COUNT));
        }
        const double each = (now() - start) / REPEATS;
        best = each < best ? each : best;
    }
    printf("%g\n", best);
    return 0;
}
#else
#include "board.h"

void report_fault(uint32_t cause, uint32_t address) { (void)cause, (void)address; }

int main(void) {
    uint32_t pair[2] = {0, 0};
    prepare();
    board_count_start();
    pair[0] = board_count_stop();
    board_write((const uint8_t *)pair, sizeof pair);
    for (size_t i = 0; i < INPUT_COUNT; i++) {
        stage(INPUT(i));
        board_count_start();
        pair[1] = answer(INPUT(i));
        pair[0] = board_count_stop();
        board_write((const uint8_t *)pair, sizeof pair);
    }
    return 0;
}
#endif
