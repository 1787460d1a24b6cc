#include "core/kernels/side_by_side.hpp"

#include <algorithm>
#include <array>

#include "core/kernels/contracts.hpp"
#include "core/kernels/cpu_kernel.hpp"

namespace hbsign::kernels {
namespace {

constexpr std::size_t sha256_block = 64;

}  // namespace

SideBySide::SideBySide(std::vector<Midstate*> hashes) {
  std::ranges::sort(hashes);
  require(std::ranges::adjacent_find(hashes) == hashes.end(), "a hash is listed twice");
  for (Midstate* hash : hashes) (hash->hash_ == Hash::sha256 ? sha256_ : others_).push_back(hash);
}

Sink SideBySide::before(Midstate& hash, const Sink& next) {
  if (const auto* group = next.target<SideBySide>()) {
    std::vector<Midstate*> all = group->sha256_;
    all.insert(all.end(), group->others_.begin(), group->others_.end());
    all.push_back(&hash);
    return SideBySide{std::move(all)};
  }
  return [&](ByteView bytes) {
    hash.update(bytes);
    next(bytes);
  };
}

void SideBySide::operator()(ByteView bytes) const {
  for (Midstate* hash : others_) hash->update(bytes);
  std::span<Midstate* const> rest = sha256_;
  while (rest.size() >= 2 && bytes.size() >= 2 * sha256_block && stream_absorber() != nullptr) {
    const std::size_t count = std::min(rest.size(), most_streams);
    update_interleaved(rest.first(count), bytes);
    rest = rest.subspan(count);
  }
  for (Midstate* hash : rest) hash->update(bytes);
}

// Each hash first completes its own block, so each then reads `bytes` from another offset.
void SideBySide::update_interleaved(std::span<Midstate* const> hashes, ByteView bytes) {
  std::array<BlockStream, most_streams> streams{};
  std::array<ByteView, most_streams> unread;
  std::size_t size = bytes.size();
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    const std::size_t missing = (sha256_block - hashes[i]->pending_.size()) % sha256_block;
    hashes[i]->update(bytes.first(missing));
    unread[i] = bytes.subspan(missing);
    streams[i] = {hashes[i]->state_.words.data(), unread[i].data()};
    size = std::min(size, unread[i].size() / sha256_block * sha256_block);
  }
  stream_absorber()(streams.data(), hashes.size(), size);
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    hashes[i]->state_.absorbed += size;
    hashes[i]->update(unread[i].subspan(size));
  }
}

}  // namespace hbsign::kernels
