// Checks a key's log against the rest of the store, and published signatures against both.
#pragma once

#include <map>
#include <set>

#include "formats/verify.hpp"
#include "state/protocol/session.hpp"

namespace hbsign::state {

struct LogSummary {
  std::uint64_t entries = 0;
  std::uint64_t signatures = 0;
  std::uint64_t pending = 0;  // Reserved, and still to be signed.
};

// Replays the whole log, and throws unless it explains the key and every reservation.
LogSummary check_log(const Key& range);

// Whoever can write the store can add entries, but only the key's holder can make their MACs.
// Throws Error if one has none. Returns how many signatures are from before there were MACs.
std::uint64_t check_macs(const Session& session);

enum class Finding {
  logged,   // This store recorded this very signature.
  foreign,  // The index lies outside the store's range: split off, or from before an import.
  skipped,  // Not recorded here, and the index has been given up, as after a recovery.
  unknown,  // Not recorded here, and the store could still sign with the index.
  reused    // Another signature has the same index.
};
std::string name_of(Finding finding);

// Both by index. A bare LMS signature has its HSS prefix put back.
using Signatures = std::vector<std::pair<std::uint64_t, Bytes>>;
using Findings = std::vector<std::pair<std::uint64_t, Finding>>;

// Those in `file`, of any format, that verify. Throws if none does.
Signatures verified_signatures(const Source& file, const PublicKey& key,
                               const formats::ContentFile& content);

// Checks published signatures against a key's records and against each other. For one thread.
class Audit {
 public:
  explicit Audit(Key key) : key_{std::move(key)} {}

  Findings examine(const Signatures& signatures);

  // If anything was reused or unknown, freezes the key and throws. A reuse marks every range.
  void conclude() const;

 private:
  Finding classify(std::uint64_t index, ByteView signature);
  void freeze(const Key& range, const std::string& cause) const;

  Key key_;
  std::map<std::uint64_t, Sha256Digest> seen_;
  std::optional<std::uint64_t> reused_;
  std::set<std::uint64_t> unknown_;
};

}  // namespace hbsign::state
