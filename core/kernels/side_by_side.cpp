#include "core/kernels/side_by_side.hpp"

#include <algorithm>
#include <array>

#include "core/kernels/contracts.hpp"
#include "core/kernels/cpu_kernel.hpp"
#include "core/support/background.hpp"

namespace hbsign::kernels {
namespace {

constexpr std::size_t sha256_block = 64;

}  // namespace

SideBySide::SideBySide(std::vector<Midstate*> hashes) : hashes_{std::move(hashes)} {
  std::ranges::sort(hashes_);
  require(std::ranges::adjacent_find(hashes_) == hashes_.end(), "a hash is listed twice");
  std::partition(hashes_.begin(), hashes_.end(), is_sha256);
}

Sink SideBySide::before(Midstate& hash, const Sink& next) {
  if (const auto* group = next.target<SideBySide>()) {
    std::vector<Midstate*> all = group->hashes_;
    all.push_back(&hash);
    return SideBySide{std::move(all)};
  }
  return [&](ByteView bytes) {
    hash.update(bytes);
    next(bytes);
  };
}

void SideBySide::operator()(ByteView bytes) const {
  const Hashes all = hashes_;
  if (bytes.size() < background_piece / 2 || !needs_second_core()) return update_here(all, bytes);
  const std::size_t half = (all.size() + 1) / 2;
  run_together([&] { update_here(all.first(half), bytes); },
               [&] { update_here(all.subspan(half), bytes); });
}

// Two interleaved hashes fill the unit of the SHA extensions, and cost little more than one.
bool SideBySide::needs_second_core() const {
  const bool interleaves = stream_absorber() != nullptr && std::ranges::all_of(hashes_, is_sha256);
  return hashes_.size() > (interleaves ? 2 : 1) && usable_cores() > 1;
}

void SideBySide::update_here(Hashes hashes, ByteView bytes) {
  const auto others = std::ranges::partition_point(hashes, is_sha256);
  for (Midstate* hash : Hashes{others, hashes.end()}) hash->update(bytes);
  Hashes rest{hashes.begin(), others};
  while (rest.size() >= 2 && bytes.size() >= 2 * sha256_block && stream_absorber() != nullptr) {
    const std::size_t count = std::min(rest.size(), most_streams);
    update_interleaved(rest.first(count), bytes);
    rest = rest.subspan(count);
  }
  for (Midstate* hash : rest) hash->update(bytes);
}

// Each hash first completes its own block, so each then reads `bytes` from another offset.
void SideBySide::update_interleaved(Hashes hashes, ByteView bytes) {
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
