#include "core/support/sha256.hpp"

#include <openssl/evp.h>

#include "core/support/error.hpp"

namespace hbsign {
namespace {

void require(bool succeeded) {
  if (!succeeded) {
    throw Error{Failure::usage, "libcrypto could not compute SHA-256",
                "check the OpenSSL installation and its configuration"};
  }
}

// Fetched once: an implicit fetch costs more than hashing a log entry.
const EVP_MD* algorithm() {
  static const EVP_MD* const fetched = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return fetched;
}

}  // namespace

Sha256::Sha256() : context_{EVP_MD_CTX_new(), EVP_MD_CTX_free} {
  require(context_ && EVP_DigestInit_ex(context_.get(), algorithm(), nullptr) == 1);
}

void Sha256::update(ByteView bytes) {
  require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
}

Sha256Digest Sha256::finish() {
  Sha256Digest digest;
  require(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1);
  return digest;
}

Sha256Digest sha256(ByteView bytes) {
  Sha256 hash;
  hash.update(bytes);
  return hash.finish();
}

}  // namespace hbsign
