/* The RAM of rtl/hbs_system.v. The stack comes last, so that it overflows into the request buffer
 * rather than into code. */
MEMORY { ram : ORIGIN = 0, LENGTH = 256K }
ENTRY(start)

SECTIONS {
  .text : { KEEP(*(.start)) *(.text .text.*) } > ram
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(4); } > ram
  .data : { *(.data .data.* .sdata .sdata.*) . = ALIGN(4); } > ram
  .bss (NOLOAD) : { *(.sbss .sbss.* .bss .bss.*) } > ram
  .stack (NOLOAD) : ALIGN(16) { . += 8K; stack_top = .; } > ram
}
