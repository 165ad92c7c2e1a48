/* QEMU's virt machine with a Cortex-A53. start.S sets the PMU to count instructions. */
#include "../common/bare_metal.h"

#define PSCI_SYSTEM_RESET 0x84000009u

const char board_name[] = "cortex-a53";

static uint32_t count_started;

static inline uint32_t instructions_retired(void) {
    uint64_t count;
    __asm__ volatile("isb\n mrs %0, pmevcntr0_el0" : "=r"(count));
    return (uint32_t)count;
}

void board_count_start(void) { count_started = instructions_retired(); }

uint32_t board_count_stop(void) { return instructions_retired() - count_started; }

void board_restart(void) {
    for (;;) {
        register uint64_t function __asm__("x0") = PSCI_SYSTEM_RESET;
        __asm__ volatile("hvc #0" : "+r"(function) : : "memory");
    }
}
