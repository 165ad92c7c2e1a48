MEMORY
{
    CODE (rx) : ORIGIN = 0x00000000, LENGTH = 128K /* the other half of flash stores the models */
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
PROVIDE(STACK_BYTES = 1K);
INCLUDE sections.ld
