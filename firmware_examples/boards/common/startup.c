/* From reset to main, and back. */
#include "bare_metal.h"

board_region board_memory(void) {
    board_region region = {free_start, (uintptr_t)free_end - (uintptr_t)free_start};
    return region;
}

void board_run(void) {
    const uint32_t *from = data_load;
    for (volatile uint32_t *to = data_start; to != data_end; to++) {
        *to = *from++;
    }
    for (volatile uint32_t *to = bss_start; to != bss_end; to++) {
        *to = 0;
    }
    stream_open();
    stream_close(main());
}

void board_fault(uint32_t cause, uint32_t address) {
    report_fault(cause, address);
    stream_close(1);
}
