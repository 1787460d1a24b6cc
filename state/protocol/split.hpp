// A second site: the top of a key's range leaves the store for good, in a bundle.
#pragma once

#include "state/protocol/session.hpp"

namespace hbsign::state {

struct SplitOrder {
  std::uint64_t count;
  std::string destination;                   // A store's id.
  bool again;                                // Never split: an earlier bundle is wanted,
  std::optional<std::uint64_t> first_index;  // the one that starts here, or else the latest.
  Author author = {};
};

struct Split {
  std::uint64_t first_index;
  std::uint64_t end_index;
  std::string range_id;
  std::string destination;
  std::uint64_t receipt = 0;  // A MAC once its bundle has been delivered; 1 in format 1.
};

// If `deliver` throws, the same order finishes this split and makes no other.
Split split_off(const Session& session, const SplitOrder& order, const sign::Resources& resources,
                const std::function<void(ByteView bundle)>& deliver);

// The split that split_off() would finish or deliver again, if it would not make a new one.
std::optional<Split> earlier_split(const Key& key, const SplitOrder& order);

std::vector<Split> splits_of(const Key& key);  // The latest first.

inline constexpr std::string_view bundle_magic = "hbsign bundle\n";
inline constexpr std::size_t max_bundle_size = 1 << 20;

// What a bundle says of itself, which is not yet authentic. Throws for what is none, or is damaged.
KeyInfo describe_bundle(ByteView bundle);

}  // namespace hbsign::state
