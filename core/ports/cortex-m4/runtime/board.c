/* Start-up, serial output and exit. */
#include "board.h"

#include <stddef.h>

#define UART ((volatile uint32_t*)0x40004000)
#define UART_DATA 0
#define UART_STATE 1
#define UART_CONTROL 2
#define UART_DIVIDER 4

/* ARMv7-M Architecture Reference Manual, Section B3.5. */
#define MPU_CTRL (*(volatile uint32_t*)0xE000ED94)
#define MPU_RBAR (*(volatile uint32_t*)0xE000ED9C)
#define MPU_RASR (*(volatile uint32_t*)0xE000EDA0)
#define CTRL_ENABLE_OVER_DEFAULT_MAP 5U
#define RBAR_AT_ZERO(region) (0x10U | (region))
#define RASR_MEMORY(log2_size) (1U << 17 | ((log2_size)-1U) << 1 | 1U)
#define RASR_WRITE_NEVER_EXECUTE (1U << 28 | 3U << 24)
#define RASR_READ_AND_EXECUTE (6U << 24)

#define EXIT_FAULT 70

/* From sections.ld. */
extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

void board_print(const char* text) {
  UART[UART_DIVIDER] = 217; /* 115,200 baud from 25 MHz. */
  UART[UART_CONTROL] = 1;   /* Transmit. */
  for (; *text != '\0'; text++) {
    while (UART[UART_STATE] & 1) continue; /* Full. */
    UART[UART_DATA] = (uint8_t)*text;
  }
}

void board_print_hex(uint32_t value) {
  char text[9];
  text[8] = '\0';
  for (size_t i = 8; i-- > 0; value >>= 4) text[i] = "0123456789abcdef"[value & 15];
  board_print(text);
}

static void control_mpu(uint32_t value) {
  MPU_CTRL = value;
  __asm__ volatile("dsb\n isb" : : : "memory");
}

void board_confine_execution(void) {
  MPU_RBAR = RBAR_AT_ZERO(0U); /* All of the board's memory. */
  MPU_RASR = RASR_MEMORY(30U) | RASR_WRITE_NEVER_EXECUTE;
  MPU_RBAR = RBAR_AT_ZERO(1U); /* LOADER of memory.ld. The higher region wins. */
  MPU_RASR = RASR_MEMORY(20U) | RASR_READ_AND_EXECUTE;
  control_mpu(CTRL_ENABLE_OVER_DEFAULT_MAP);
}

void board_release_execution(void) { control_mpu(0); }

void board_exit(uint32_t status) {
  const uint32_t application_exit[2] = {0x20026, status};
  register uint32_t operation __asm__("r0") = 0x20; /* SYS_EXIT_EXTENDED */
  register const uint32_t* argument __asm__("r1") = application_exit;
  for (;;) __asm__ volatile("bkpt 0xab" : : "r"(operation), "r"(argument) : "memory");
}

void board_reset(void) {
  const uint32_t* from = data_image;
  for (uint32_t* to = data_start; to < data_end; to++) *to = *from++;
  for (uint32_t* to = bss_start; to < bss_end; to++) *to = 0;
  board_exit((uint32_t)main());
}

static void on_fault(void) {
  board_print("fault\n");
  board_exit(EXIT_FAULT);
}

/* No interrupt is enabled, and every fault escalates to HardFault, so four entries are enough. */
__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*reset)(void);
  void (*nmi)(void);
  void (*hard_fault)(void);
} vectors = {stack_top, board_reset, on_fault, on_fault};
