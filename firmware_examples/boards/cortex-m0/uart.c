/* The nRF51's UART, on the pins that the micro:bit wires to its USB port. */
#include "../common/bare_metal.h"

#define CLOCK_HFCLKSTART REGISTER(0x40000000)
#define CLOCK_HFCLKSTARTED REGISTER(0x40000100)
#define GPIO_OUTSET REGISTER(0x50000508)
#define GPIO_PIN_CNF(pin) REGISTER(0x50000700 + 4 * (pin))
#define UART(offset) REGISTER(0x40002000 + (offset))

enum {
    STARTRX = 0x000,
    STARTTX = 0x008,
    RXDRDY = 0x108,
    TXDRDY = 0x11c,
    INTENSET = 0x304,
    ENABLE = 0x500,
    PSELTXD = 0x50c,
    PSELRXD = 0x514,
    RXD = 0x518,
    TXD = 0x51c,
    BAUDRATE = 0x524
};
enum { TX_PIN = 24, RX_PIN = 25, PIN_INPUT = 0, PIN_OUTPUT = 3 };
enum { ENABLED = 4, ON_RXDRDY = 1 << 2, BAUD_115200 = 0x01d7e000, INTERRUPT = 2 };

void uart_start(void) {
    CLOCK_HFCLKSTART = 1; /* the RC oscillator is too inexact for a UART */
    while (!CLOCK_HFCLKSTARTED) {
    }
    GPIO_OUTSET = 1u << TX_PIN;
    GPIO_PIN_CNF(TX_PIN) = PIN_OUTPUT;
    GPIO_PIN_CNF(RX_PIN) = PIN_INPUT;
    UART(PSELTXD) = TX_PIN;
    UART(PSELRXD) = RX_PIN;
    UART(BAUDRATE) = BAUD_115200;
    UART(ENABLE) = ENABLED;
    UART(INTENSET) = ON_RXDRDY;
    UART(STARTTX) = 1;
    UART(STARTRX) = 1;
}

int uart_has_byte(void) { return UART(RXDRDY) != 0; }

uint8_t uart_get(void) {
    UART(RXDRDY) = 0; /* first: reading RXD raises it again if the FIFO holds more */
    return (uint8_t)UART(RXD);
}

void uart_put(uint8_t byte) {
    UART(TXDRDY) = 0;
    UART(TXD) = byte;
    while (!UART(TXDRDY)) {
    }
}

void uart_sleep(void) { sleep_until_interrupt(INTERRUPT); }
