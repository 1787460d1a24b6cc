// The two hashes of a message that is being signed: the signer's and the verifier's.
#pragma once

#include <optional>

#include "core/sign/verification.hpp"

namespace hbsign::sign {

// The verifier cannot start before there is a signature, but its hash of the message can, since
// the bytes that precede the message are known. So both hashes run side by side in one pass over
// a long message, each in a state of its own.
class SignedMessage {
 public:
  using Reader = std::function<void(const Sink&)>;

  // A shorter one costs next to nothing to read again, so verify() does. It also does with the
  // small sponges of the research variants.
  static constexpr std::size_t long_message = 64 << 10;

  // Hashes `prefix` and then `message`, as `tree` does.
  SignedMessage(const hbs_tree& tree, ByteView prefix, Reader message);

  // For the one-time key.
  const Bytes& digest() const { return digest_; }

  // As verify_without_kernels(). It never sees digest(), and it goes on from the second hash only
  // if the verifier, from `key` and `signature` alone, has put the same prefix before the message.
  Verdict verify(const PublicKey& key, ByteView signature) const;

 private:
  Bytes digest_;
  std::optional<HashedStart> start_;
  Reader message_;  // What the verifier still has to hash: all, or what follows `start_`.
};

}  // namespace hbsign::sign
