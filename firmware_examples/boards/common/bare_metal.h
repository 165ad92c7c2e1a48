/* What the boards without an operating system share. */
#ifndef BARE_METAL_H
#define BARE_METAL_H

#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define BAUD 115200u

/* From sections.ld. */
extern uint32_t data_load[], data_start[], data_end[], bss_start[], bss_end[];
extern uint8_t free_start[], free_end[], stack_top[];

/* startup.c: prepares the C environment and runs main. */
__attribute__((noreturn)) void board_run(void);
__attribute__((noreturn)) void board_fault(uint32_t cause, uint32_t address);

/* serial.c or semihosting.c. */
void stream_open(void);
__attribute__((noreturn)) void stream_close(int status);

/* The board's uart.c: BAUD, 8 data bits, no parity, 1 stop bit. */
void uart_start(void);
int uart_has_byte(void);
uint8_t uart_get(void);
void uart_put(uint8_t byte);
void uart_sleep(void); /* until a byte arrives, or less */

/* cortex_m.c, or the board. */
__attribute__((noreturn)) void board_restart(void);

/* cortex_m.c: sleeps until this interrupt is requested, without taking it. */
void sleep_until_interrupt(uint32_t number);

#endif
