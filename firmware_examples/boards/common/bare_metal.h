/* What the boards without an operating system share. */
#ifndef BARE_METAL_H
#define BARE_METAL_H

#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* From sections.ld. */
extern uint32_t data_load[], data_start[], data_end[], bss_start[], bss_end[];
extern uint8_t free_start[], free_end[], stack_top[];

/* Prepares the C environment, runs main and stops the machine. */
__attribute__((noreturn)) void board_run(void);
__attribute__((noreturn)) void board_fault(uint32_t cause, uint32_t address);

#endif
