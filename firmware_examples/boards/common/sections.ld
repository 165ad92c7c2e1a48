/* The layout of every bare-metal board. Its memory.ld defines CODE, RAM and STACK_BYTES. */
ENTRY(reset)

SECTIONS
{
    .text : {
        KEEP(*(.vectors))
        *(.text .text.* .rodata .rodata.* .got .got.*)
        . = ALIGN(4);
    } > CODE

    /* Lowest in RAM, so that an overflow faults instead of overwriting data. */
    .stack (NOLOAD) : ALIGN(16) {
        stack_bottom = .;
        . += STACK_BYTES;
        stack_top = .;
    } > RAM

    .data : ALIGN(4) {
        data_start = .;
        *(.data .data.*)
        . = ALIGN(4);
        data_end = .;
    } > RAM AT > CODE
    data_load = LOADADDR(.data);

    .bss (NOLOAD) : ALIGN(4) {
        bss_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(16);
        bss_end = .;
    } > RAM AT > RAM

    free_start = bss_end;
    free_end = ORIGIN(RAM) + LENGTH(RAM);

    /DISCARD/ : { *(.ARM.exidx* .eh_frame .note.*) }
}
