// Bulk SHA-256 from libcrypto, for fingerprints, content hashes and the log.
#pragma once

#include <array>
#include <memory>

#include "core/support/bytes.hpp"

struct evp_md_ctx_st;

namespace hbsign {

using Sha256Digest = std::array<std::uint8_t, 32>;

class Sha256 {
 public:
  Sha256();
  void update(ByteView bytes);
  Sha256Digest finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

Sha256Digest sha256(ByteView bytes);

}  // namespace hbsign
