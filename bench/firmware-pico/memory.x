/* Raspberry Pi Pico */
MEMORY
{
  BOOT2 : ORIGIN = 0x10000000, LENGTH = 0x100
  FLASH : ORIGIN = 0x10000100, LENGTH = 2048K - 0x100
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
}

/* Only `twinbench flash` reads it. */
EXTERN(TWINBENCH_VERSION)

SECTIONS
{
  .boot2 ORIGIN(BOOT2) : { KEEP(*(.boot2)) } > BOOT2
} INSERT BEFORE .vector_table;

/* A tick's code is larger than the flash's cache, and each miss takes about a microsecond. So all but
   the start-up code runs from RAM, where it is copied with the variables. */
SECTIONS
{
  .in_ram : ALIGN(4)
  {
    *(.text._[RZ]* .text.__aeabi* .text.__[a-oq-z]* .text.mem* .rodata .rodata.*)
    . = ALIGN(4);
  } > RAM AT > FLASH
} INSERT AFTER .data;
