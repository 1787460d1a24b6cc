/* As loader.ld, for code assembled with checked_jumps.inc, which lets a jump go anywhere below
 * CODE_LIMIT, 0x20000. A small number on the stack, taken for a return address, could land between
 * a check and its jump, so the code starts at 64 KiB. Each stretch of blank memory ends in an
 * undefined instruction, or a jump into it would run on into the code or the slot. */
INCLUDE memory.ld
REGION_ALIAS("CODE", LOADER);
REGION_ALIAS("DATA", LOADER_RAM);
SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > CODE
  .fence_below 0xfffc : { SHORT(0xde00) SHORT(0xde00) } > CODE
}
INCLUDE sections.ld
SECTIONS {
  .fence_above 0x20000 : { SHORT(0xde00) SHORT(0xde00) }
}
