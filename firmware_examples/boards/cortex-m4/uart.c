/* UART 0 of the MPS2, a CMSDK APB UART. It buffers one byte each way. */
#include "../common/bare_metal.h"

#define UART(offset) REGISTER(0x40004000 + (offset))
#define CLOCK_HZ 25000000u

enum { DATA = 0x00, STATE = 0x04, CTRL = 0x08, INTCLEAR = 0x0c, BAUDDIV = 0x10 };
enum { TX_FULL = 1, RX_FULL = 2 };
enum { TX_ENABLE = 1, RX_ENABLE = 2, RX_INTERRUPT_ENABLE = 8 };
enum { RX_REQUEST = 2, INTERRUPT = 0 };

void uart_start(void) {
    UART(BAUDDIV) = CLOCK_HZ / BAUD;
    UART(CTRL) = TX_ENABLE | RX_ENABLE | RX_INTERRUPT_ENABLE;
    (void)UART(DATA); /* drops a stale byte; QEMU also waits for this to deliver more */
}

int uart_has_byte(void) { return (UART(STATE) & RX_FULL) != 0; }

uint8_t uart_get(void) {
    UART(INTCLEAR) = RX_REQUEST;
    return (uint8_t)UART(DATA);
}

void uart_put(uint8_t byte) {
    while (UART(STATE) & TX_FULL) {
    }
    UART(DATA) = byte;
}

void uart_sleep(void) { sleep_until_interrupt(INTERRUPT); }
