/* The research variants of Campos et al. (AFRICACRYPT 2020), as parameter sets for the one engine.
 *
 * No standard covers them and nothing else reads them; docs/variants.md gives their layout. The
 * verifier accepts one only when it is named in hbs_options.extra_sets. */
#ifndef HBS_VARIANTS_H
#define HBS_VARIANTS_H

#include "hbs/engine.h"

HBS_BEGIN_C

/* Gimli-Hash, as submitted to NIST's lightweight cryptography process. */
extern const hbs_hash hbs_gimli;
void hbs_gimli_permute(uint32_t words[12]);

/* Sponges on Keccak-p[800, 22] and Keccak-p[800, 12], with a rate of 68 bytes, or of 64. */
extern const hbs_hash hbs_keccak800_22;
extern const hbs_hash hbs_keccak800_12;
extern const hbs_hash hbs_keccak800_22_rate64;
extern const hbs_hash hbs_keccak800_12_rate64;

/* The last `rounds` rounds of Keccak-f[800]: an even number, at most 22. */
void hbs_keccak_p800(uint32_t lanes[25], unsigned rounds);

#if HBS_WITH_XMSS
/* XMSS with neither bitmasks nor L-trees; the second starts each hash from a stored prefix. */
extern const hbs_construction hbs_xmss_simple_construction;
extern const hbs_construction hbs_xmss_simple_pre_construction;
#endif

/* Every variant that this build's options allow. Using the table links all their hashes. */
extern const hbs_params hbs_variant_sets[];
extern const size_t hbs_variant_set_count;

/* One set as an initialiser, for a device that wants no other: HBS_XMSS_SIMPLE(GIMLI, 10, 2).
 * `hash` is SHA256, SHAKE256, GIMLI, KECCAK800_22 or KECCAK800_12. `h` is the height of all `d`
 * layers together; for LMS it is that of one tree, and the set serves every level of HSS. */
#define HBS_LMS_W4(hash, h) HBS_VARIANT_LMS(1, hash, h, 4, 67)
#define HBS_LMS_W8(hash, h) HBS_VARIANT_LMS(2, hash, h, 8, 34)
#define HBS_XMSS_ROBUST(hash, h, d) \
  HBS_VARIANT_XMSS(3, hbs_xmss_construction, HBS_VARIANT_HASH_##hash, hash, h, d)
#define HBS_XMSS_SIMPLE(hash, h, d) \
  HBS_VARIANT_XMSS(4, hbs_xmss_simple_construction, HBS_VARIANT_HASH_##hash, hash, h, d)
#define HBS_XMSS_SIMPLE_PRE(hash, h, d) \
  HBS_VARIANT_XMSS(5, hbs_xmss_simple_pre_construction, HBS_VARIANT_PRE_HASH_##hash, hash, h, d)

/* The four bytes of a type code, which both RFCs leave to private use from 0xDDDDDDDD up. */
#define HBS_VARIANT_FIRST_BYTE 0xE0u
#define HBS_VARIANT_TYPE(design, hash, h, d)                                                       \
  ((uint32_t)(HBS_VARIANT_FIRST_BYTE + (design)) << 24 | (uint32_t)HBS_VARIANT_CODE_##hash << 16 | \
   (uint32_t)(h) << 8 | (uint32_t)(d))

#define HBS_VARIANT_CODE_SHA256 1
#define HBS_VARIANT_CODE_SHAKE256 2
#define HBS_VARIANT_CODE_GIMLI 3
#define HBS_VARIANT_CODE_KECCAK800_22 4
#define HBS_VARIANT_CODE_KECCAK800_12 5

#define HBS_VARIANT_HASH_SHA256 hbs_sha256
#define HBS_VARIANT_HASH_SHAKE256 hbs_shake256
#define HBS_VARIANT_HASH_GIMLI hbs_gimli
#define HBS_VARIANT_HASH_KECCAK800_22 hbs_keccak800_22
#define HBS_VARIANT_HASH_KECCAK800_12 hbs_keccak800_12

/* Section 4.2 of the paper narrows Keccak-p[800]'s rate so that the prefix is a whole block. */
#define HBS_VARIANT_PRE_HASH_SHA256 hbs_sha256
#define HBS_VARIANT_PRE_HASH_SHAKE256 hbs_shake256
#define HBS_VARIANT_PRE_HASH_GIMLI hbs_gimli
#define HBS_VARIANT_PRE_HASH_KECCAK800_22 hbs_keccak800_22_rate64
#define HBS_VARIANT_PRE_HASH_KECCAK800_12 hbs_keccak800_12_rate64

#define HBS_VARIANT_LMS(design, name, h, w, p)                                                   \
  {                                                                                              \
    .construction = &hbs_lms_construction, .hash = &HBS_VARIANT_HASH_##name,                     \
    .type = HBS_VARIANT_TYPE(design, name, h, 1),                                                \
    .ots_type = HBS_VARIANT_TYPE(design, name, 0, 0), .chains = (p), .scheme = HBS_LMS, .n = 32, \
    .digit_bits = (w), .height = (h), .layers = 1, .prefix_size = 0                              \
  }
#define HBS_VARIANT_XMSS(design, table, function, name, h, d)                                    \
  {                                                                                              \
    .construction = &(table), .hash = &(function), .type = HBS_VARIANT_TYPE(design, name, h, d), \
    .ots_type = 0, .chains = 67, .scheme = (d) == 1 ? HBS_XMSS : HBS_XMSSMT, .n = 32,            \
    .digit_bits = 4, .height = (h) / (d), .layers = (d), .prefix_size = 32                       \
  }

HBS_END_C

#endif
