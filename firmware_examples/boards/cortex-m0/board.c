/* BBC micro:bit, an nRF51822: a Cortex-M0. The blob runs in place from flash. */
#include "../common/bare_metal.h"

#define NVMC_READY REGISTER(0x4001e400)
#define NVMC_CONFIG REGISTER(0x4001e504)
#define NVMC_ERASEPAGE REGISTER(0x4001e508)
enum { READ_ONLY = 0, WRITE_ENABLED = 1, ERASE_ENABLED = 2 };

#define PAGE_BYTES 1024u
#define STORE_START 0x20000u
#define STORE_BYTES 0x20000u

const char board_name[] = "cortex-m0";

board_region board_store(void) {
    board_region region = {(uint8_t *)STORE_START, STORE_BYTES};
    return region;
}

static void operate(uint32_t mode, volatile uint32_t *target, uint32_t value) {
    NVMC_CONFIG = mode;
    *target = value;
    while (!NVMC_READY) {
    }
    NVMC_CONFIG = READ_ONLY;
}

void board_store_write(size_t offset, const uint32_t *words, size_t count) {
    for (uint32_t address = STORE_START + offset; count > 0; count--, address += 4) {
        if (address % PAGE_BYTES == 0) {
            operate(ERASE_ENABLED, &NVMC_ERASEPAGE, address);
        }
        operate(WRITE_ENABLED, &REGISTER(address), *words++);
    }
}
