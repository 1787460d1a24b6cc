/* Makes stock MCUboot, version 2.3 or later, demand a hash-based signature on every image.
 *
 * Compile hbs_mcuboot.c into the loader, and define hbs_mcuboot_keys(). These options belong in
 * mcuboot_config.h or on the compiler's command line. docs/loaders/stock-mcuboot.md has the rest.
 */
#ifndef HBS_MCUBOOT_H
#define HBS_MCUBOOT_H

#include "bootutil/fault_injection_hardening.h"
#include "hbs/key_set.h"
#include "mcuboot_config/mcuboot_config.h"

/* 0: MCUboot's own checks, of a classical signature too if it has one, run after ours.
 * 1: ours alone decide, which saves MCUboot's hashing of the image. */
#ifndef HBS_MCUBOOT_ALONE
#define HBS_MCUBOOT_ALONE 0
#endif

/* 1: the loader defines MCUboot's hooks itself, and they call hbs_mcuboot_check(). */
#ifndef HBS_MCUBOOT_OWN_HOOKS
#define HBS_MCUBOOT_OWN_HOOKS 0
#endif

/* 1: a slot from which an image runs is hashed where it lies, at flash_device_base(), and is not
 * copied through flash_area_read(). That is faster, and suits only the processor's own flash. */
#ifndef HBS_MCUBOOT_MAPPED
#define HBS_MCUBOOT_MAPPED 0
#endif

/* What `hbsign sign --format` was given: or HBS_FORMAT_MCUBOOT_LMS. */
#ifndef HBS_MCUBOOT_FORMAT
#define HBS_MCUBOOT_FORMAT HBS_FORMAT_IMAGE
#endif

/* Static RAM for the longest signature of any key, spares included. This holds that of any single
 * LMS tree with W4 or W8, and of any XMSS tree, with hashes of up to 32 bytes. */
#ifndef HBS_MCUBOOT_SIGNATURE_SIZE
#define HBS_MCUBOOT_SIGNATURE_SIZE 3072
#endif

/* Static RAM for one read of flash. */
#ifndef HBS_MCUBOOT_CHUNK_SIZE
#define HBS_MCUBOOT_CHUNK_SIZE 1024
#endif

HBS_BEGIN_C

/* The loader defines this. It gives the keys that may sign image number `image`, and the mask of
 * those that are revoked, freshly read each time. The table must outlive the call.
 *
 * No two images may share a key, or each could be put in the other's place. Unless MCUboot tells
 * them apart by MCUBOOT_UUID_CID, images that do are refused. Returning false refuses the image. */
bool hbs_mcuboot_keys(int image, hbs_key_set* set);

/* The answer for boot_image_check_hook(). Call it through FIH_CALL, and only from that hook.
 *
 * Returns FIH_FAILURE to refuse the image. Otherwise it returns FIH_BOOT_HOOK_REGULAR, on which
 * MCUboot goes on to its own checks, or with HBS_MCUBOOT_ALONE, FIH_SUCCESS. */
fih_ret hbs_mcuboot_check(int image, int slot);

HBS_END_C

#endif
