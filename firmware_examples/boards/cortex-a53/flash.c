/* The virt machine's second flash bank: two 16-bit NOR chips side by side, with Intel's CFI
 * command set. While they work they read as status, so this code must not run from them. */
#include "../common/bare_metal.h"

#define BANK_START 0x04000000ul
#define BLOCK_BYTES 0x40000u
#define SLOT_BYTES (21u << 20)
#define BOTH_CHIPS(value) ((value)*0x00010001u)

enum {
    ERASE = 0x20,
    CLEAR_STATUS = 0x50,
    LOCK_SETUP = 0x60,
    READ_STATUS = 0x70,
    CONFIRM = 0xd0,
    BUFFERED_WRITE = 0xe8,
    READ_ARRAY = 0xff
};
enum { READY = 0x80, FAILURES = 0x3a }; /* erase, program, voltage, lock */

static uint32_t status_when_ready(const volatile uint32_t *at) {
    uint32_t status = *at;
    while ((status & BOTH_CHIPS(READY)) != BOTH_CHIPS(READY)) {
        status = *at;
    }
    return status;
}

static int confirm(volatile uint32_t *at) {
    *at = BOTH_CHIPS(CONFIRM);
    *at = BOTH_CHIPS(READ_STATUS);
    const int failed = (status_when_ready(at) & BOTH_CHIPS(FAILURES)) != 0;
    if (failed) {
        *at = BOTH_CHIPS(CLEAR_STATUS);
    }
    *at = BOTH_CHIPS(READ_ARRAY);
    return failed;
}

static int erase(void *context, uint32_t offset) {
    (void)context;
    volatile uint32_t *at = &REGISTER(BANK_START + offset);
    *at = BOTH_CHIPS(LOCK_SETUP); /* such chips wake with every block locked */
    if (confirm(at)) {
        return 1;
    }
    *at = BOTH_CHIPS(ERASE);
    return confirm(at);
}

static int program(void *context, uint32_t offset, const uint32_t *words) {
    (void)context;
    volatile uint32_t *at = &REGISTER(BANK_START + offset);
    *at = BOTH_CHIPS(BUFFERED_WRITE);
    status_when_ready(at);
    *at = BOTH_CHIPS(EB_FLASH_UNIT / 4 - 1);
    for (size_t i = 0; i < EB_FLASH_UNIT / 4; i++) {
        at[i] = words[i];
    }
    return confirm(at);
}

const eb_flash board_flash = {
    (const uint8_t *)BANK_START, SLOT_BYTES, BLOCK_BYTES, erase, program, NULL, 3, 1};
