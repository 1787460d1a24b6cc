#include "state/secret/cipher.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "state/store/sql/database.hpp"

namespace hbsign::state {
namespace {

constexpr std::uint64_t max_scrypt_memory = std::uint64_t{1} << 30;
constexpr int tag_size = 16;

// 32 MiB, so that signing stays within 64 MiB; p makes up the time that a larger N would take.
// Custodians' seals open at no other cost, so has_usual_cost() must keep accepting this one.
constexpr std::array<std::uint8_t, 3> usual_cost{15, 8, 3};

using Cipher = std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)>;

void check(int result) {
  if (result == 1) return;
  const bool no_memory =
      ERR_GET_REASON(ERR_peek_last_error()) == ERR_GET_REASON(ERR_R_MALLOC_FAILURE) ||
      errno == ENOMEM;
  throw Error{no_memory ? Failure::retry : Failure::usage,
              "libcrypto could not run scrypt and AES-256-GCM",
              no_memory ? "free 64 MiB of memory and try again"
                        : "load OpenSSL's default provider: its FIPS provider has no scrypt"};
}

// A cipher that has taken in everything but the tag.
Cipher run_gcm(bool encrypting, const Secret& key, ByteView nonce, ByteView associated, ByteView in,
               std::uint8_t* out) {
  Cipher cipher{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
  int length = 0;
  errno = 0;
  check(cipher ? EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, key.data(),
                                   nonce.data(), encrypting ? 1 : 0)
               : 0);
  check(EVP_CipherUpdate(cipher.get(), nullptr, &length, associated.data(),
                         static_cast<int>(associated.size())));
  check(EVP_CipherUpdate(cipher.get(), out, &length, in.data(), static_cast<int>(in.size())));
  return cipher;
}

}  // namespace

Bytes new_scrypt_settings() {
  return concat({usual_cost, random_bytes(scrypt_settings_size - usual_cost.size())});
}

bool has_usual_cost(ByteView settings) {
  return settings.size() == scrypt_settings_size &&
         std::ranges::equal(settings.first(usual_cost.size()), usual_cost);
}

void check_scrypt_settings(ByteView settings) {
  if (settings.size() < scrypt_settings_size || settings[0] == 0 || settings[0] > 20 ||
      settings[1] == 0 || settings[2] == 0 ||
      (std::uint64_t{128} * settings[1] << settings[0]) >= max_scrypt_memory) {
    throw damaged("a sealed seed");
  }
}

Secret scrypt_key(const Secret& passphrase, ByteView settings) {
  const ByteView salt = settings.first(scrypt_settings_size).subspan(3);
  Secret key(cipher_key_size);
  errno = 0;
  check(EVP_PBE_scrypt(text_of(passphrase).data(), passphrase.size(), salt.data(), salt.size(),
                       std::uint64_t{1} << settings[0], settings[1], settings[2], max_scrypt_memory,
                       key.data(), key.size()));
  return key;
}

Bytes encrypt(const Secret& key, ByteView associated, const Secret& clear) {
  Bytes box = random_bytes(nonce_size);
  box.resize(nonce_size + clear.size() + tag_size);
  const Cipher cipher = run_gcm(true, key, box, associated, clear, &box[nonce_size]);
  std::uint8_t* const tag = &box[nonce_size + clear.size()];
  int length = 0;
  check(EVP_CipherFinal_ex(cipher.get(), tag, &length));
  check(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, tag_size, tag));
  return box;
}

std::optional<Secret> decrypt(const Secret& key, ByteView associated, ByteView box) {
  if (key.size() != cipher_key_size || box.size() <= nonce_size + tag_size) return std::nullopt;
  Secret clear(box.size() - nonce_size - tag_size);
  const Cipher cipher =
      run_gcm(false, key, box, associated, box.subspan(nonce_size, clear.size()), clear.data());
  Bytes tag = to_bytes(box.last(tag_size));
  int length = 0;
  check(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, tag_size, tag.data()));
  if (EVP_CipherFinal_ex(cipher.get(), tag.data(), &length) != 1) return std::nullopt;
  return clear;
}

}  // namespace hbsign::state
