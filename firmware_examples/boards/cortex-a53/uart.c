/* The virt machine's PL011 UART, and as much of its GICv2 as it takes to wake the core. */
#include "../common/bare_metal.h"

#define UART(offset) REGISTER(0x09000000ul + (offset))
#define GICD_CTLR REGISTER(0x08000000ul)
#define GICD_ISENABLER(number) REGISTER(0x08000100ul + 4ul * ((number) / 32))
#define GICC_CTLR REGISTER(0x08010000ul)
#define GICC_PMR REGISTER(0x08010004ul)
#define CLOCK_HZ 24000000u

enum { DR = 0x00, FR = 0x18, IBRD = 0x24, FBRD = 0x28, LCR_H = 0x2c, CR = 0x30, IMSC = 0x38 };
enum { RX_EMPTY = 1 << 4, TX_FULL = 1 << 5 };
enum { FIFOS = 1 << 4, EIGHT_BITS = 3 << 5 };
enum { UART_ENABLE = 1, TX_ENABLE = 1 << 8, RX_ENABLE = 1 << 9 };
enum { ON_RECEIVE = 1 << 4, ON_RECEIVE_TIMEOUT = 1 << 6, INTERRUPT = 33, ANY_PRIORITY = 0xff };

void uart_start(void) {
    const uint32_t sixty_fourths = (4 * CLOCK_HZ + BAUD / 2) / BAUD;
    UART(CR) = 0;
    UART(IBRD) = sixty_fourths / 64;
    UART(FBRD) = sixty_fourths % 64;
    UART(LCR_H) = EIGHT_BITS | FIFOS; /* after the divisors: this write latches them */
    UART(IMSC) = ON_RECEIVE | ON_RECEIVE_TIMEOUT;
    UART(CR) = UART_ENABLE | TX_ENABLE | RX_ENABLE;
    (void)UART(DR); /* drops a stale byte; QEMU also waits for this to deliver more */

    GICD_ISENABLER(INTERRUPT) = 1u << INTERRUPT % 32;
    GICD_CTLR = 1;
    GICC_PMR = ANY_PRIORITY;
    GICC_CTLR = 1;
}

int uart_has_byte(void) { return !(UART(FR) & RX_EMPTY); }

uint8_t uart_get(void) { return (uint8_t)UART(DR); }

void uart_put(uint8_t byte) {
    while (UART(FR) & TX_FULL) {
    }
    UART(DR) = byte;
}

/* Interrupts stay masked in the core, as after reset: a request only ends the sleep. */
void uart_sleep(void) { __asm__ volatile("dsb sy\n wfi" : : : "memory"); }
