/* A first-stage loader: copies the image in the slot to RAM while verifying it, then starts the
 * copy or refuses. What runs is what was hashed, whatever the flash would answer if asked again. */
#include "board.h"
#include "hbs/key_set.h"

#define FLAG_RAM_LOAD 0x20 /* MCUboot's: the header's load address is meant. */
#define VTOR (*(volatile uint32_t*)0xE000ED08)
#define EXIT_REFUSED 1

/* From memory.ld. */
extern const uint8_t slot_start[], slot_end[];
extern uint8_t application_start[], application_end[];

/* From keys.c, in flash: one glitch in start-up could spoil a copy in RAM, and both checks with it.
 * A product would read the counter and the revoked keys from fuses, each time afresh. */
extern const hbs_key_set boot_keys;
extern const uint32_t boot_min_security_counter;
static uint32_t min_security_counter(void) {
  return *(const volatile uint32_t*)&boot_min_security_counter;
}

static hbs_verifier verifier;
static hbs_image_signer signer;

/* The most that an entry holds; less will do for one set. Start-up need not clear it. */
__attribute__((section(".noinit"))) static uint8_t signature[UINT16_MAX];

#if HBS_WITH_WATCHDOG
/* Any write to WDOGINTCLR of the board's CMSDK watchdog reloads it. */
void hbs_feed_watchdog(void) { *(volatile uint32_t*)0x4000800C = 1; }
#endif

static bool read_slot(void* context, uint64_t offset, uint8_t* out, size_t size) {
  (void)context;
#if HBS_WITH_WATCHDOG /* The body is one long read, during which this feeds it. */
  return hbs_read_mapped((void*)slot_start, offset, out, size);
#else
  __builtin_memcpy(out, slot_start + (size_t)offset, size);
  return true;
#endif
}

static hbs_status load(hbs_image_format format, hbs_image_info* info) {
  uint8_t chunk[64];
  const hbs_image_request request = {
      .source = {read_slot, NULL, (uintptr_t)slot_end - (uintptr_t)slot_start},
      .format = format,
      .min_security_counter = min_security_counter(),
      .signature = {signature, sizeof signature},
      .chunk = {chunk, sizeof chunk},
      .body = {application_start, (uintptr_t)application_end - (uintptr_t)application_start},
  };
  return hbs_image_verify_keys(&verifier, &request, &boot_keys, info, &signer).status;
}

/* HBS_READY if a signed image is one that this loader can start. Each call reads `info` afresh. */
__attribute__((noinline)) static hbs_status suitability(const volatile hbs_image_info* info) {
  const bool placed_here = info->load_address + info->header_size == (uintptr_t)application_start;
  const bool runnable =
      info->body_size >= 8 && (info->flags == 0 || (info->flags == FLAG_RAM_LOAD && placed_here));
  return runnable ? HBS_READY : HBS_UNSUPPORTED;
}

static int refuse(const char* reason) {
  board_print("boot: refused: ");
  board_print(reason);
  board_print("\n");
  return EXIT_REFUSED;
}

static const char* reason_for(hbs_status status) {
  if (status == HBS_MALFORMED) return "the slot holds no well-formed signed image";
  if (status == HBS_ROLLED_BACK) return "the security counter is too low";
  return "no trusted key signed this image";
}

__attribute__((noreturn)) static void start(uintptr_t vector_table) {
  const volatile uint32_t* vectors = (const volatile uint32_t*)vector_table;
  const uint32_t stack = vectors[0];
  const uint32_t entry = vectors[1];
  board_release_execution();
  VTOR = vector_table;
  __asm__ volatile("dsb\n isb\n msr msp, %0\n bx %1" : : "r"(stack), "r"(entry) : "memory");
  __builtin_trap();
}

/* Each condition is tested twice, so that no one skipped instruction passes it. The start address
 * is right only if a fresh verdict is HBS_VALID and a second look finds the image suitable. */
int main(void) {
  board_confine_execution(); /* A glitched call could otherwise land in bytes from the image. */
  if (boot_keys.count == 0) return refuse("this loader was built without HBS_BOOT_KEYS");
  hbs_image_info info;
  hbs_status status = load(HBS_FORMAT_IMAGE, &info);
  if (status != HBS_VALID && status != HBS_ROLLED_BACK)
    status = load(HBS_FORMAT_MCUBOOT_LMS, &info);
  if (status != HBS_VALID) return refuse(reason_for(status));
  if (info.security_counter < min_security_counter()) return refuse(reason_for(HBS_ROLLED_BACK));
  if (suitability(&info) != HBS_READY)
    return refuse("the image's flags or load address do not suit");

  board_print("boot: verified\n");
  const uint32_t doubts =
      (hbs_verify_check(&verifier).status ^ HBS_VALID) | (suitability(&info) ^ HBS_READY);
  start((uintptr_t)application_start ^ doubts);
}
