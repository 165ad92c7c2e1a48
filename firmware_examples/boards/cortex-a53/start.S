/* Starts a Cortex-A53 at EL1: Neon on, caches on behind an identity map, alignment checked. */

#define DEVICE_BLOCK 0x0060000000000401 /* attribute 0, accessed, never executed */
#define MEMORY_BLOCK 0x0000000040000705 /* attribute 1, accessed, inner shareable */
#define ATTRIBUTES 0xff00               /* 0: device, 1: write-back memory */
#define TRANSLATION 0x803519            /* 39 bits, 4 KB pages, cached walks, no upper half */
#define MMU_ALIGNMENT_CACHES 0x1007
#define INSTRUCTIONS_RETIRED 8

    .section .vectors, "ax"
    .balign 2048
vectors:
    .rept 16
    .balign 128
    b on_exception
    .endr

    .global reset
reset:
    ldr x0, =stack_top
    mov sp, x0
    adr x0, vectors
    msr vbar_el1, x0
    mov x0, #(3 << 20)
    msr cpacr_el1, x0

    mov x0, #ATTRIBUTES
    msr mair_el1, x0
    ldr x0, =TRANSLATION
    msr tcr_el1, x0
    adr x0, gigabyte_map
    msr ttbr0_el1, x0
    tlbi vmalle1
    dsb sy
    isb
    mrs x0, sctlr_el1
    mov x1, #MMU_ALIGNMENT_CACHES
    orr x0, x0, x1
    msr sctlr_el1, x0

    mov x0, #INSTRUCTIONS_RETIRED
    msr pmevtyper0_el0, x0
    mov x0, #1
    msr pmcntenset_el0, x0
    msr pmcr_el0, x0
    isb
    b board_run

on_exception:
    ldr x0, =stack_bottom + 4096 /* sp may be the cause, and main's frame is still needed */
    mov sp, x0
    mrs x0, esr_el1
    mrs x1, elr_el1
    b board_fault

    .ltorg
    .balign 4096
gigabyte_map:
    .quad DEVICE_BLOCK, MEMORY_BLOCK
    .fill 510, 8, 0

    .section .note.GNU-stack, "", %progbits
