// Layout: the byte 0 and the seed; or a header, the ciphertext and a tag. A header is the byte 2,
// log2 N, r, p, salt, nonce and the hash of the terms; in format 1, the byte 1 and no terms.
#include "state/secret/seal.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <cerrno>

#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

enum Kind : std::uint8_t { plain = 0, without_terms = 1, with_terms = 2 };

// 32 MiB, so that signing stays within 64 MiB; p makes up the time that a larger N would take.
constexpr std::uint8_t log2_n = 15;
constexpr std::uint8_t block_size = 8;
constexpr std::uint8_t passes = 3;
constexpr std::uint64_t max_memory = std::uint64_t{1} << 30;

constexpr std::size_t salt_at = 4;
constexpr std::size_t salt_size = 16;
constexpr std::size_t nonce_size = 12;
constexpr std::size_t terms_at = salt_at + salt_size + nonce_size;
constexpr std::size_t terms_size = 32;
constexpr int tag_size = 16;

using Cipher = std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)>;

void check(int result) {
  if (result != 1) {
    const bool no_memory =
        ERR_GET_REASON(ERR_peek_last_error()) == ERR_GET_REASON(ERR_R_MALLOC_FAILURE) ||
        errno == ENOMEM;
    throw Error{no_memory ? Failure::retry : Failure::usage,
                "libcrypto could not run scrypt and AES-256-GCM",
                no_memory ? "free 64 MiB of memory and try again"
                          : "load OpenSSL's default provider: its FIPS provider has no scrypt"};
  }
}

// A cipher that has its key, its nonce and the associated data.
Cipher start(bool encrypt, ByteView header, const Secret& passphrase,
             const sign::ParameterSet& parameters, const PublicKey& public_key) {
  Secret key(32);
  errno = 0;
  check(EVP_PBE_scrypt(text_of(passphrase).data(), passphrase.size(), &header[salt_at], salt_size,
                       std::uint64_t{1} << header[1], header[2], header[3], max_memory, key.data(),
                       key.size()));
  Cipher cipher{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
  check(cipher ? EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, key.data(),
                                   &header[salt_at + salt_size], encrypt ? 1 : 0)
               : 0);
  const Bytes associated = encode({to_bytes(header), parameters.name(), public_key.bytes});
  int length = 0;
  check(EVP_CipherUpdate(cipher.get(), nullptr, &length, associated.data(),
                         static_cast<int>(associated.size())));
  return cipher;
}

Bytes terms_of(const KeyInfo& range) {
  return hash_cells("hbsign terms",
                    {join_formats(range.formats), range.range_id, std::uint64_t{range.witnessed}});
}

// Returns false if the tag is wrong.
bool run(const Cipher& cipher, ByteView in, std::uint8_t* out) {
  int length = 0;
  check(EVP_CipherUpdate(cipher.get(), out, &length, in.data(), static_cast<int>(in.size())));
  return EVP_CipherFinal_ex(cipher.get(), out + length, &length) == 1;
}

}  // namespace

Bytes seal(const sign::PrivateKey& key, const KeyInfo& range,
           const std::optional<Secret>& passphrase) {
  if (!passphrase) {
    Bytes kept{plain};
    append(kept, key.seed);
    return kept;
  }
  Bytes sealed{with_terms, log2_n, block_size, passes};
  append(sealed, random_bytes(salt_size + nonce_size));
  append(sealed, terms_of(range));
  const std::size_t header_size = sealed.size();
  const Cipher cipher = start(true, sealed, *passphrase, key.parameters, key.public_key);
  sealed.resize(header_size + key.seed.size() + tag_size);
  check(run(cipher, key.seed, &sealed[header_size]) ? 1 : 0);
  check(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, tag_size,
                            &sealed[header_size + key.seed.size()]));
  return sealed;
}

bool needs_passphrase(ByteView sealed_seed) {
  return sealed_seed.empty() || sealed_seed[0] != plain;
}

bool has_terms(ByteView sealed_seed) {
  return !sealed_seed.empty() && sealed_seed[0] == with_terms;
}

void check_terms(const KeyRecord& key) {
  const ByteView sealed = key.sealed_seed;
  if (sealed.empty()) throw seeds_hidden();
  if (has_terms(sealed) &&
      (sealed.size() < terms_at + terms_size ||
       !std::ranges::equal(sealed.subspan(terms_at, terms_size), terms_of(key)))) {
    throw damaged("what the key was sealed with, its formats, range or witness,");
  }
}

Error seeds_hidden() {
  return {Failure::usage, "this database user may not read the keys' seeds",
          "connect as the user that signs"};
}

sign::PrivateKey unseal(const KeyRecord& key, const std::function<Secret()>& passphrase) {
  const ByteView sealed = key.sealed_seed;
  const std::size_t size = sign::seed_size(key.parameters);
  if (sealed.size() == 1 + size && sealed[0] == plain) {
    return {key.parameters, Secret(sealed.begin() + 1, sealed.end()), key.public_key};
  }
  const std::size_t header_size = terms_at + (has_terms(sealed) ? terms_size : 0);
  if (sealed.size() != header_size + size + tag_size || sealed[0] == plain ||
      sealed[0] > with_terms || sealed[1] > 20 ||
      (std::uint64_t{128} * sealed[2] << sealed[1]) >= max_memory) {
    throw damaged("a sealed seed");
  }

  const Cipher cipher =
      start(false, sealed.first(header_size), passphrase(), key.parameters, key.public_key);
  Bytes expected = to_bytes(sealed.last(tag_size));
  check(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, tag_size, expected.data()));
  Secret seed(size);
  if (!run(cipher, sealed.subspan(header_size, size), seed.data())) {
    throw Error{Failure::passphrase, "wrong passphrase for key " + in_quotes(key.name),
                "check --passphrase-file or HBSIGN_PASSPHRASE; nothing was spent",
                Reason::wrong_passphrase};
  }
  return {key.parameters, std::move(seed), key.public_key};
}

Bytes hmac(ByteView key, ByteView message) {
  Bytes mac(32);
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), message.data(), message.size(),
           mac.data(), nullptr) == nullptr) {
    throw std::runtime_error{"libcrypto could not compute an HMAC"};
  }
  return mac;
}

// The message has 32 bytes and a bundle has more, so that neither's MAC can stand for the other's.
Bytes tag(const sign::PrivateKey& key, const std::string& purpose, const Cells& cells) {
  return hmac(key.seed, hash_cells(purpose, cells));
}

}  // namespace hbsign::state
