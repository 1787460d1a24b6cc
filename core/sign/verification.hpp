// The device verifier as the host calls it: on the fastest back end, with names for what it found.
#pragma once

#include <optional>
#include <string>

#include "core/sign/parameters.hpp"
#include "core/support/stream.hpp"
#include "hbs/verify.h"

namespace hbsign::sign {

// What a signature says of itself. It is fact only once the signature has verified.
struct SignatureFacts {
  std::string params;    // As ParameterSet::name(), for every level.
  SignatureIndex index;  // All ones if it needs more than 64 bits.
};

struct Verdict {
  bool valid;
  std::string reason;                   // Why not.
  std::optional<SignatureFacts> facts;  // Unless the signature is malformed.
  std::uint32_t chain_steps;
};

// Whether the key has the type code of a research variant.
bool is_experimental(const PublicKey& key);

// The fastest back end, and the research variants only if `key` is one: a standard key never
// vouches for a level of theirs.
const hbs_options* verifier_options(const PublicKey& key);

// Borrows from `key`.
hbs_key key_view(const PublicKey& key);

// The key's set; for HSS, only its top level. Throws Error if the key is unusable.
std::string key_params(const PublicKey& key);
Bytes key_root(const PublicKey& key);

// Nothing if it is malformed. LMS and HSS signatures can be read with `key.bytes` empty.
std::optional<SignatureFacts> signature_facts(const PublicKey& key, ByteView signature);

// Names the outcome of a finished verification, whose borrowed inputs are still alive.
Verdict verdict_of(const hbs_verifier& verifier, hbs_verdict outcome);

// `message` passes the signed bytes to its argument. Throws Error if the key is unusable.
Verdict verify(const PublicKey& key, ByteView signature,
               const std::function<void(const Sink&)>& message);

// A hash of the message's start that was taken before the signature existed: hbs_verify_resume().
struct HashedStart {
  hbs_hash_state state;
  Bytes prefix_digest;
};

// The same with every chain walked by the verifier's own code, so that a kernel that has made a
// signature cannot vouch for it. With `start`, `message` passes only the bytes that follow it.
Verdict verify_without_kernels(const PublicKey& key, ByteView signature,
                               const std::function<void(const Sink&)>& message,
                               const HashedStart* start = nullptr);

}  // namespace hbsign::sign
