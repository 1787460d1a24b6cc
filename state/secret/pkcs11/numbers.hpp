// PKCS #11 as p11-kit's header has it, and what versions 3.1 and 3.2 add for hash-based signatures.
#pragma once

#include <p11-kit/pkcs11.h>

namespace hbsign::state::pkcs11 {

struct Algorithm {
  const char* name;
  CK_KEY_TYPE key_type;
  CK_MECHANISM_TYPE generate;
  CK_MECHANISM_TYPE sign;
};
inline constexpr Algorithm hss{"HSS", 0x46, 0x4032, 0x4033};
inline constexpr Algorithm xmss{"XMSS", 0x47, 0x4034, 0x4036};
inline constexpr Algorithm xmssmt{"XMSS^MT", 0x48, 0x4035, 0x4037};

inline constexpr CK_ATTRIBUTE_TYPE cka_hss_levels = 0x617;
inline constexpr CK_ATTRIBUTE_TYPE cka_hss_lms_types = 0x61a;    // An array, top level first.
inline constexpr CK_ATTRIBUTE_TYPE cka_hss_lmots_types = 0x61b;  // Likewise.
inline constexpr CK_ATTRIBUTE_TYPE cka_hss_keys_remaining = 0x61c;
inline constexpr CK_ATTRIBUTE_TYPE cka_parameter_set = 0x61d;

inline constexpr CK_ULONG most_keys_remaining = 0xffffffff;  // It stands for any larger count too.

inline constexpr CK_RV ckr_key_exhausted = 0x203;

}  // namespace hbsign::state::pkcs11
