/* The MPS2 AN386 as we use it. The board has RAM where a product would have flash. */
MEMORY {
  LOADER (rx) : ORIGIN = 0x00000000, LENGTH = 1M
  SLOT (r) : ORIGIN = 0x00100000, LENGTH = 1M
  LOADER_RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
  APPLICATION (rx) : ORIGIN = 0x20100200, LENGTH = 1M /* 0x20100000 and a header of 512 bytes. */
  APPLICATION_RAM (rw) : ORIGIN = 0x20300000, LENGTH = 1M
}

slot_start = ORIGIN(SLOT);
slot_end = ORIGIN(SLOT) + LENGTH(SLOT);
application_start = ORIGIN(APPLICATION);
application_end = ORIGIN(APPLICATION) + LENGTH(APPLICATION);
