/* The nRF51's own flash, through its NVMC. The core halts while that works. */
#include "../common/bare_metal.h"

#define NVMC_READY REGISTER(0x4001e400)
#define NVMC_CONFIG REGISTER(0x4001e504)
#define NVMC_ERASEPAGE REGISTER(0x4001e508)
enum { READ_ONLY = 0, WRITE_ENABLED = 1, ERASE_ENABLED = 2 };

#define PAGE_BYTES 1024u
#define STORE_START 0x20000u
#define SLOT_BYTES 0xa800u /* three of them, and two pages, fill the rest */

static void set_and_wait(volatile uint32_t *target, uint32_t value) {
    *target = value;
    while (!NVMC_READY) {
    }
}

static int erase(void *context, uint32_t offset) {
    (void)context;
    set_and_wait(&NVMC_CONFIG, ERASE_ENABLED);
    set_and_wait(&NVMC_ERASEPAGE, STORE_START + offset);
    set_and_wait(&NVMC_CONFIG, READ_ONLY);
    return 0;
}

static int program(void *context, uint32_t offset, const uint32_t *words) {
    (void)context;
    set_and_wait(&NVMC_CONFIG, WRITE_ENABLED);
    for (uint32_t i = 0; i < EB_FLASH_UNIT / 4; i++) {
        set_and_wait(&REGISTER(STORE_START + offset + 4 * i), words[i]);
    }
    set_and_wait(&NVMC_CONFIG, READ_ONLY);
    return 0;
}

const eb_flash board_flash = {
    (const uint8_t *)STORE_START, SLOT_BYTES, PAGE_BYTES, erase, program, NULL, 3, 1};
