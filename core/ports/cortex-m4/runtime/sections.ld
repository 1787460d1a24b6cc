/* Lays an image out in the regions that its script has aliased as CODE and DATA. */
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > CODE
  .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > DATA AT > CODE
  .bss (NOLOAD) : ALIGN(8) { bss_start = .; *(.bss*) . = ALIGN(4); bss_end = .; } > DATA
  .noinit (NOLOAD) : { *(.noinit*) } > DATA
  /DISCARD/ : { *(.ARM.exidx*) }
  data_image = LOADADDR(.data);
  stack_top = ORIGIN(DATA) + LENGTH(DATA);
}
