/* Reset, faults, sleep and the SysTick counter of any Cortex-M. */
#include "bare_metal.h"

#define SYST_CSR REGISTER(0xe000e010)
#define SYST_RVR REGISTER(0xe000e014)
#define SYST_CVR REGISTER(0xe000e018)
#define NVIC_ISER REGISTER(0xe000e100)
#define NVIC_ICER REGISTER(0xe000e180)
#define NVIC_ICPR REGISTER(0xe000e280)
#define AIRCR REGISTER(0xe000ed0c)
#define CPACR REGISTER(0xe000ed88)
#define SYSTICK_ON_CORE_CLOCK 5u
#define SYSTICK_MASK 0xffffffu
#define REQUEST_RESET 0x05fa0004u
#define STACKED_PC 6

static uint32_t count_started;

void reset(void);
void describe_fault(const uint32_t *stacked);

void reset(void) {
#if defined(__ARM_FP)
    CPACR |= 0xfu << 20;
    __asm__ volatile("dsb\n isb");
#endif
    SYST_RVR = SYSTICK_MASK;
    SYST_CVR = 0;
    SYST_CSR = SYSTICK_ON_CORE_CLOCK;
    board_run();
}

__attribute__((used)) void describe_fault(const uint32_t *stacked) {
    uint32_t exception;
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception));
    board_fault(exception, stacked[STACKED_PC]);
}

__attribute__((naked)) static void on_fault(void) { __asm__("mov r0, sp\n bl describe_fault"); }

/* The other faults are disabled after reset, so they all arrive as HardFault. */
__attribute__((section(".vectors"), used)) static const struct {
    const void *initial_stack;
    void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} vectors = {stack_top, reset, on_fault, on_fault};

void board_count_start(void) { count_started = SYST_CVR; }

uint32_t board_count_stop(void) { return (count_started - SYST_CVR) & SYSTICK_MASK; }

/* A request that is still raised stays pending, so none is missed. PRIMASK keeps it from being
 * taken, and does not keep it from ending the sleep. */
void sleep_until_interrupt(uint32_t number) {
    __asm__ volatile("cpsid i" : : : "memory");
    NVIC_ISER = 1u << number;
    __asm__ volatile("dsb\n wfi" : : : "memory");
    NVIC_ICER = 1u << number;
    NVIC_ICPR = 1u << number;
    __asm__ volatile("dsb\n isb\n cpsie i" : : : "memory");
}

void board_restart(void) {
    __asm__ volatile("dsb");
    for (AIRCR = REQUEST_RESET;;) {
    }
}
