// The device verifier as the host calls it: on the fastest back end, with names for what it found.
#pragma once

#include <optional>
#include <string>

#include "core/sign/parameters.hpp"
#include "core/support/stream.hpp"

namespace hbsign::sign {

// What a signature says of itself. It is fact only once the signature has verified.
struct SignatureFacts {
  std::string params;  // As ParameterSet::name(), for every level.
  SignatureIndex index;
};

struct Verdict {
  bool valid;
  std::string reason;                   // Why not.
  std::optional<SignatureFacts> facts;  // Unless the signature is malformed.
  std::uint32_t chain_steps;
};

// Whether the key has the type code of a research variant.
bool is_experimental(const PublicKey& key);

// `message` passes the signed bytes to its argument. Throws Error if the key is unusable.
Verdict verify(const PublicKey& key, ByteView signature,
               const std::function<void(const Sink&)>& message);

}  // namespace hbsign::sign
