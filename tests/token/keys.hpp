// The test token's keys. It takes its numbers from the standard, and not from the code under test.
#pragma once

#include <span>

#include "hbs/params.h"
#include "tests/token/folder.hpp"

namespace test_token {

struct Algorithm {
  hbs_scheme scheme;
  CK_KEY_TYPE key_type;
  CK_MECHANISM_TYPE generate;
  CK_MECHANISM_TYPE sign;
};
inline constexpr Algorithm algorithms[] = {{HBS_HSS, 0x46, 0x4032, 0x4033},
                                           {HBS_XMSS, 0x47, 0x4034, 0x4036},
                                           {HBS_XMSSMT, 0x48, 0x4035, 0x4037}};

// Returns the handles of the public key and the private key.
std::pair<CK_OBJECT_HANDLE, CK_OBJECT_HANDLE> generate_pair(const Folder& folder,
                                                            const Algorithm& algorithm,
                                                            Object public_key, Object private_key);

// Adds what changes as a private key signs, and takes away what a quirk hides.
void describe_private_key(const Folder& folder, CK_OBJECT_HANDLE key, Object& object);

std::size_t signature_size(const Folder& folder, CK_OBJECT_HANDLE key);
Bytes sign(const Folder& folder, CK_OBJECT_HANDLE key, std::span<const std::uint8_t> message);

}  // namespace test_token
