/* Measures stack use by painting below the stack pointer. Arm only: it has no red zone. */
#include "board.h"

#define PAINT 0xebebebebu
#define PAINTED_WORDS (BOARD_PAYLOAD_BYTES > 1024 ? 512 : 192)

/* These must stay small leaves, so that their own frames do not spoil the paint. */
static inline __attribute__((always_inline)) volatile uint32_t *stack_pointer(void) {
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    return top;
}

void board_stack_mark(void) {
    volatile uint32_t *top = stack_pointer();
    for (volatile uint32_t *word = top - PAINTED_WORDS; word != top; word++) {
        *word = PAINT;
    }
}

uint32_t board_stack_used(void) {
    volatile uint32_t *top = stack_pointer();
    volatile uint32_t *word = top - PAINTED_WORDS;
    while (word != top && *word == PAINT) {
        word++;
    }
    return (uint32_t)(top - word) * 4;
}
