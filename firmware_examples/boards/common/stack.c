/* Measures stack use by painting below the stack pointer. Arm only: it has no red zone. */
#include "board.h"

#define PAINT 0xebebebebu

#if defined(__arm__)
extern uint32_t stack_bottom[]; /* from sections.ld */
#define LOWEST_PAINTED(top) stack_bottom
#else
#define LOWEST_PAINTED(top) ((top)-512)
#endif

/* These must stay small leaves, so that their own frames do not spoil the paint. */
static inline __attribute__((always_inline)) volatile uint32_t *stack_pointer(void) {
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    return top;
}

void board_stack_mark(void) {
    volatile uint32_t *top = stack_pointer();
    for (volatile uint32_t *word = LOWEST_PAINTED(top); word != top; word++) {
        *word = PAINT;
    }
}

uint32_t board_stack_used(void) {
    volatile uint32_t *top = stack_pointer();
    volatile uint32_t *word = LOWEST_PAINTED(top);
    while (word != top && *word == PAINT) {
        word++;
    }
    return (uint32_t)(top - word) * 4;
}
