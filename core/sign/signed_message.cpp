#include "core/sign/signed_message.hpp"

#include "core/kernels/midstate.hpp"
#include "core/kernels/side_by_side.hpp"
#include "core/sign/engine.hpp"
#include "core/sign/hashes.hpp"

namespace hbsign::sign {

SignedMessage::SignedMessage(const hbs_tree& tree, ByteView prefix, Reader message)
    : message_{std::move(message)} {
  const HashFunction* hash = find_hash(tree.params.hash);
  if (hash == nullptr || !hash->in_kernels) {
    digest_ = Engine{tree}.digest([&](const Sink& sink) {
      sink(prefix);
      message_(sink);
    });
    return;
  }
  kernels::Midstate for_signer{*hash->in_kernels};
  kernels::Midstate for_verifier{*hash->in_kernels};
  for_signer.update(prefix);
  for_verifier.update(prefix);
  Bytes prefix_digest = for_verifier.digest(tree.params.n);
  message_(kernels::SideBySide{{&for_signer, &for_verifier}});
  digest_ = for_signer.digest(tree.params.n);
  if (for_signer.state().absorbed < long_message) return;
  start_ = {resume(*hash, for_verifier.state()), std::move(prefix_digest)};
  message_ = [rest = to_bytes(for_verifier.pending())](const Sink& sink) { sink(rest); };
}

Verdict SignedMessage::verify(const PublicKey& key, ByteView signature) const {
  return verify_without_kernels(key, signature, message_, start_ ? &*start_ : nullptr);
}

}  // namespace hbsign::sign
