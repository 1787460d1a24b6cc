#include "core/sign/signed_message.hpp"

#include <algorithm>
#include <array>

#include "core/kernels/host_backend.hpp"
#include "core/kernels/side_by_side.hpp"
#include "core/sign/engine.hpp"
#include "core/sign/hashes.hpp"

namespace hbsign::sign {
namespace {

// The verifier is given this byte in place of the message. The back end knows it by its address.
constexpr std::array<std::uint8_t, 1> whole_message{};

}  // namespace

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
  kernels::Midstate& for_verifier = for_verifier_.emplace(*hash->in_kernels);
  for_signer.update(prefix);
  for_verifier.update(prefix);
  prefix_digest_ = for_verifier.digest(tree.params.n);
  message_(kernels::SideBySide{{&for_signer, &for_verifier}});
  digest_ = for_signer.digest(tree.params.n);
  if (for_signer.state().absorbed < long_message) for_verifier_.reset();
}

Verdict SignedMessage::verify(const PublicKey& key, ByteView signature) const {
  if (!for_verifier_) return verify_without_kernels(key, signature, message_);
  hbs_backend backend = *kernels::hashing_backend();
  backend.context = const_cast<SignedMessage*>(this);
  backend.absorb = absorb_or_go_on;
  return verify_on(backend, key, signature, [](const Sink& sink) { sink(whole_message); });
}

hbs_status SignedMessage::absorb_or_go_on(void* context, hbs_engine* engine, hbs_stream* stream,
                                          const std::uint8_t* data, std::size_t size) {
  const hbs_backend& plain = *kernels::hashing_backend();
  if (data != whole_message.data()) return plain.absorb(nullptr, engine, stream, data, size);

  const auto& self = *static_cast<const SignedMessage*>(context);
  const hbs_params& params = engine->tree.params;
  std::array<std::uint8_t, HBS_MAX_N> so_far{};
  if (plain.finish(nullptr, engine, stream, so_far.data()) != HBS_READY ||
      !std::ranges::equal(std::span{so_far}.first(params.n), self.prefix_digest_)) {
    return HBS_HASH_FAILED;
  }
  stream->state = resume(*find_hash(params.hash), self.for_verifier_->state());
  const ByteView pending = self.for_verifier_->pending();
  return pending.empty() ? HBS_READY
                         : plain.absorb(nullptr, engine, stream, pending.data(), pending.size());
}

}  // namespace hbsign::sign
