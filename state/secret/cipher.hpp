// What seals are made of: scrypt and AES-256-GCM, from libcrypto.
#pragma once

#include <optional>

#include "core/support/secret.hpp"

namespace hbsign::state {

inline constexpr std::size_t cipher_key_size = 32;
inline constexpr std::size_t nonce_size = 12;

// A byte each for scrypt's log2 N, r and p, and then a salt.
inline constexpr std::size_t scrypt_settings_size = 3 + 16;
Bytes new_scrypt_settings();
bool has_usual_cost(ByteView settings);  // Whether new_scrypt_settings() could have made them.

// Throws Error for settings that are damaged, before it asks for the passphrase.
void check_scrypt_settings(ByteView settings);
Secret scrypt_key(const Secret& passphrase, ByteView settings);

// A fresh nonce, the ciphertext and a tag.
Bytes encrypt(const Secret& key, ByteView associated, const Secret& clear);

// Nothing if the key is wrong, or anything was changed.
std::optional<Secret> decrypt(const Secret& key, ByteView associated, ByteView box);

}  // namespace hbsign::state
