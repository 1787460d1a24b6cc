// Who holds a key that no one person may open, and the rules for changing that.
#pragma once

#include <optional>

#include "core/support/bytes.hpp"

namespace hbsign::state {

inline constexpr std::size_t max_custodians = 32;

struct Custodian {
  std::string name;
  Bytes settings;  // Of scrypt, with the salt.

  bool operator==(const Custodian&) const = default;
};

// Any `quorum` of the custodians open the key. A key without custodians has a quorum of 0.
struct Custody {
  std::vector<Custodian> custodians;
  std::uint64_t quorum = 0;

  bool operator==(const Custody&) const = default;
  std::vector<std::string> names() const;
  std::string in_words() const;  // 2 of "security", "release" and "quality"

  // These throw Error, so that nobody types a passphrase in vain.
  const Custodian& named(const std::string& key, const std::string& name) const;
  void check_present(const std::string& key, const std::vector<std::string>& present) const;
  void check_quorum(const std::string& key, const std::vector<std::string>& present) const;
};

// A name that is both removed and added gets a new passphrase.
struct CustodyChange {
  std::vector<std::string> add;
  std::vector<std::string> remove;
  std::optional<std::uint64_t> quorum;  // By default it stays.

  // The custody that would result, with fresh settings for those who are added. Throws Error.
  Custody applied_to(Custody custody) const;
};

}  // namespace hbsign::state
