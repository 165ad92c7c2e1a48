/* QEMU's virt machine with 128 MB. It puts the device tree in the first 2 MB. */
MEMORY
{
    CODE (rx) : ORIGIN = 0x40200000, LENGTH = 2M
    RAM (rw) : ORIGIN = 0x40400000, LENGTH = 72M
}
ram_flash = ORIGIN(RAM) + LENGTH(RAM); /* the last 52 MB */
PROVIDE(STACK_BYTES = 64K);
INCLUDE sections.ld
