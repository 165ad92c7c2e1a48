/* RAM in the place of flash, for a board that has none and for `validate`, which needs speed. */
#include "board.h"

#define BLOCK_BYTES 4096u

#if defined(__arm__)
#define SLOT_BYTES (5u << 20) /* of the MPS2's 16 MB of PSRAM */
#else
#define SLOT_BYTES ((16u << 20) + BLOCK_BYTES) /* the largest blob */
#endif

#if __STDC_HOSTED__
static uint32_t ram_flash[(3 * SLOT_BYTES + 2 * BLOCK_BYTES) / 4]
    __attribute__((aligned(EB_ALIGNMENT)));
#else
extern uint32_t ram_flash[]; /* from memory.ld: a reset leaves it as it is */
#endif

static int erase(void *context, uint32_t offset) {
    (void)context;
    volatile uint32_t *to = ram_flash + offset / 4;
    for (size_t i = 0; i < BLOCK_BYTES / 4; i++) {
        to[i] = UINT32_MAX;
    }
    return 0;
}

static int program(void *context, uint32_t offset, const uint32_t *words) {
    (void)context;
    volatile uint32_t *to = ram_flash + offset / 4;
    for (size_t i = 0; i < EB_FLASH_UNIT / 4; i++) {
        to[i] &= words[i];
    }
    return 0;
}

const eb_flash board_flash = {
    (const uint8_t *)ram_flash, SLOT_BYTES, BLOCK_BYTES, erase, program, NULL, 3, 1};
