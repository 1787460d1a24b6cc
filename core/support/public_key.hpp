// A public key as the RFCs spell it, with the one fact that its bytes do not reveal.
#pragma once

#include "core/support/bytes.hpp"

namespace hbsign {

enum class Scheme { lms, hss, xmss, xmssmt };

struct PublicKey {
  Scheme scheme;
  Bytes bytes;

  bool operator==(const PublicKey&) const = default;
};

}  // namespace hbsign
