// Checks a key's log against the rest of the store, and published signatures against both.
#pragma once

#include <map>

#include "core/support/sha256.hpp"
#include "state/store.hpp"

namespace hbsign::state {

struct LogSummary {
  std::uint64_t entries = 0;
  std::uint64_t signatures = 0;
  std::uint64_t pending = 0;  // Reserved, and still to be signed.
};

// Replays the whole log, and throws Error unless it explains the key and every reservation.
LogSummary audit_log(Store& store, const KeyRecord& key);

enum class Finding {
  logged,   // This store recorded this very signature.
  foreign,  // The index lies outside the store's range: split off, or from before an import.
  skipped,  // Not recorded here, and the index has been given up, as after a recovery.
  unknown,  // Not recorded here, and the store could still sign with the index.
  reused    // Another signature has the same index.
};

std::string name_of(Finding finding);

class SignatureAudit {
 public:
  SignatureAudit(Store& store, KeyRecord key) : store_{store}, key_{std::move(key)} {}

  // `signature` has verified under the key. A bare LMS one has its HSS prefix put back.
  Finding add(std::uint64_t index, ByteView signature);

  // Freezes the key if anything was reused or unknown, and then says why.
  std::optional<std::string> conclude();

 private:
  Finding classify(std::uint64_t index, ByteView signature);

  Store& store_;
  KeyRecord key_;
  std::map<std::uint64_t, Sha256Digest> seen_;
  std::optional<std::uint64_t> reused_;
  std::optional<std::uint64_t> highest_unknown_;
};

}  // namespace hbsign::state
