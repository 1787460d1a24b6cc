/* loader.ld, for code assembled with checked_jumps.inc. A jump into the blank memory between the code
 * and CODE_LIMIT, 0x20000, would run on into the slot, but for the undefined instruction here. */
INCLUDE loader.ld
SECTIONS {
  .fence 0x20000 : { SHORT(0xde00) SHORT(0xde00) }
}
