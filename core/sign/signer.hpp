// Signing with one key.
#pragma once

#include <memory>

#include "core/sign/private_key.hpp"
#include "core/sign/reservation.hpp"
#include "core/sign/search.hpp"
#include "core/sign/tree_store.hpp"

namespace hbsign::sign {

// The most that CounterPlace::randomizer can tune: every trial hashes the whole message.
inline constexpr std::size_t max_randomizer_message = 1024;
Bytes short_message(const Message& message);  // Throws Error if it is longer than that.

// It has passed the device verifier.
struct Signature {
  SignatureIndex index;
  Bytes digest;  // What the one-time key signed.
  Bytes bytes;   // HSS, XMSS or XMSS^MT, as in the RFC.
  std::uint32_t chain_steps;
};

struct SharedWork;

class Signer {
 public:
  // Borrows `key` and `trees`.
  Signer(const PrivateKey& key, TreeStore& trees, Resources resources);

  // For another thread. All signers that stem from one compute a link, or the leaves that
  // neighbouring indices need, once between them.
  Signer with(Resources resources) const;

  // The search over counters 0 to `trials` - 1 for the signature at `index`. Uses no one-time key.
  SearchJob search_job(SignatureIndex index, const Message& message, std::uint64_t trials) const;

  // Signs and verifies. A tuned reservation signs its bound digest, and that must be the digest
  // of `message` with the bound counter. A damaged node cache is rebuilt before the one-time key
  // is used, and that is used once: any failure to verify throws Error.
  Signature sign(Reservation reservation, const Message& message);

  // Makes and stores the links that the signature at `index` needs, and names their children.
  // A link is computed from the seed alone, twice over, and the two are compared.
  std::vector<TreeId> store_links(SignatureIndex index);

  // Throws Error unless the seed gives the public key. Uses no one-time key.
  void check_seed() const;

 private:
  const PrivateKey& key_;
  TreeStore& trees_;
  Resources resources_;
  std::shared_ptr<SharedWork> shared_;
};

}  // namespace hbsign::sign
