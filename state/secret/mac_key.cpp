#include "state/secret/mac_key.hpp"

#include <openssl/hmac.h>

#include "state/store/sql/encoding.hpp"

namespace hbsign::state {

Bytes MacKey::tag(const std::string& purpose, const Cells& cells) const {
  return hmac(hash_cells(purpose, cells));
}

Bytes MacKey::hmac(ByteView message) const {
  Bytes mac(32);
  if (HMAC(EVP_sha256(), bytes_.data(), static_cast<int>(bytes_.size()), message.data(),
           message.size(), mac.data(), nullptr) == nullptr) {
    throw std::runtime_error{"libcrypto could not compute an HMAC"};
  }
  return mac;
}

}  // namespace hbsign::state
