// The key for MACs, which vouch for what whoever can only write the store must not be able to make.
// Keys from before store format 3 have their seed here, and newer ones have random bytes.
#pragma once

#include "core/support/secret.hpp"
#include "state/store/sql/database.hpp"

namespace hbsign::state {

class MacKey {
 public:
  explicit MacKey(Secret bytes) : bytes_{std::move(bytes)} {}
  static MacKey random() { return MacKey{random_secret(32)}; }

  Bytes tag(const std::string& purpose, const Cells& cells) const;

  // For a bundle, which is longer than the 32 bytes that tag() hashes its cells into. So neither's
  // MAC can stand for the other's.
  Bytes hmac(ByteView message) const;

  const Secret& bytes() const { return bytes_; }

 private:
  Secret bytes_;
};

}  // namespace hbsign::state
