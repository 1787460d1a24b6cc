#include "app/wire/earlier_tries.hpp"

namespace hbsign::app {

OutputHashes earlier_hashes(const state::Order& order, std::size_t item) {
  const std::optional<state::Signed> made = order.earlier(item);
  if (!made) return {};
  const Stream message = [&](const Sink& sink) { made->write_message(sink); };
  return {to_bytes(made->output_sha256()), made->binding ? sha256_of(message) : Bytes{}};
}

Bytes sha256_of(const Stream& stream) {
  Sha256 hash;
  stream([&](ByteView piece) { hash.update(piece); });
  return to_bytes(hash.finish());
}

}  // namespace hbsign::app
