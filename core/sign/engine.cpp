#include "core/sign/engine.hpp"

#include <algorithm>

#include "core/kernels/host_backend.hpp"
#include "core/support/error.hpp"
#include "core/support/secret.hpp"

namespace hbsign::sign {

Engine::Engine(const hbs_tree& tree) : engine_{} {
  hbs_engine_init(&engine_, kernels::hashing_backend());
  engine_.tree = tree;
  hbs_engine_select(&engine_);
}

Engine::~Engine() { wipe(&engine_, sizeof engine_); }

void Engine::check() const {
  if (engine_.status == HBS_READY) return;
  throw Error{Failure::retry, "a hash computation failed", "try again"};
}

Bytes Engine::digest(const std::function<void(const Sink&)>& input) {
  Bytes out(params().n);
  hbs_stream_begin(&engine_, &engine_.stream, HBS_STREAM_MESSAGE);
  input([&](ByteView bytes) {
    hbs_stream_absorb(&engine_, &engine_.stream, bytes.data(), bytes.size());
  });
  hbs_stream_finish(&engine_, &engine_.stream, out.data());
  check();
  return out;
}

void Engine::walk(LeafIndex leaf, std::uint32_t chain, std::uint32_t steps, std::uint8_t* value) {
  hbs_chain_walk(&engine_, static_cast<std::uint32_t>(leaf), chain, 0, steps, value);
  check();
}

void Engine::leaf(LeafIndex leaf, ByteView chain_ends, std::uint8_t* out) {
  const hbs_ots ots{static_cast<std::uint32_t>(leaf), chain_ends.data(), nullptr};
  params().construction->leaf(&engine_, &ots, out);
  check();
}

void Engine::parent(unsigned height, std::uint32_t index, const std::uint8_t* left,
                    const std::uint8_t* right, std::uint8_t* out) {
  params().construction->parent(&engine_, height, index, left, right, out);
  check();
}

Bytes Engine::root_from_leaf(LeafIndex leaf, ByteView node, ByteView path) {
  Bytes out = to_bytes(node);
  auto index = static_cast<std::uint32_t>(leaf);
  for (unsigned height = 1; height <= params().height; ++height, index /= 2) {
    const std::uint8_t* sibling = &path[(height - 1) * params().n];
    const bool on_right = index % 2 == 1;
    parent(height, index / 2, on_right ? sibling : out.data(), on_right ? out.data() : sibling,
           out.data());
  }
  return out;
}

Bytes Engine::root_from_signature(LeafIndex leaf, ByteView digest, ByteView values, ByteView path) {
  const hbs_digits digits = digits_of(params(), digest);
  const hbs_ots ots{static_cast<std::uint32_t>(leaf), values.data(), &digits};
  Bytes out(params().n);
  hbs_root_from_signature(&engine_, &ots, path.data(), out.data());
  check();
  return out;
}

hbs_digits digits_of(const hbs_params& params, ByteView digest) {
  hbs_digits digits{};
  std::copy_n(digest.begin(), params.n, digits.bytes);
  hbs_append_checksum(&params, &digits);
  return digits;
}

}  // namespace hbsign::sign
