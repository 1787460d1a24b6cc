// The one audit: it holds published signatures against the logs of a key's ranges, whether those
// come from a store, an export or a witness.
#pragma once

#include <limits>
#include <map>
#include <set>

#include "core/support/hooks.hpp"
#include "formats/verify.hpp"
#include "state/protocol/session.hpp"

namespace hbsign::state {

struct History;
class RowCheck;

// Where the logs of several ranges speak of one signature, the later finding here prevails.
enum class Finding {
  foreign,  // Its index lies in none of the ranges: split off, or from before an import.
  skipped,  // It is not logged, and its index has been given up.
  unknown,  // It is not logged, and a range could still sign with its index.
  logged,
  reused,  // Another signature has its index.

  unverified,  // A file with a signature that does not verify, or with none.
  unpublished  // A logged signature that is not among the files.
};
std::string name_of(Finding finding);

struct AuditLine {
  std::string file;
  Finding finding;
  std::optional<std::uint64_t> index = {};
  std::string reason = {};  // Why it is unverified.
};

// From `since_us` up to, but without, `until_us`.
struct Period {
  std::uint64_t since_us = 0;
  std::uint64_t until_us = std::numeric_limits<std::uint64_t>::max();

  bool covers(const LogEntry& entry) const {
    return since_us <= entry.time_us && entry.time_us < until_us;
  }
};

struct AuditScope {
  bool complete = false;  // Every logged signature must be among the files.
  Period period = {};     // That, and the counts of signatures, cover only this time.
};

struct AuditSummary {
  std::uint64_t entries = 0;
  std::uint64_t signatures = 0;
  std::uint64_t pending = 0;  // Reserved, and still to be signed.
  std::uint64_t gaps = 0;
  std::map<std::string, std::uint64_t> signatures_by;

  // The first and end index of each range that was split off, and whose log the audit has not seen.
  std::map<std::uint64_t, std::uint64_t> elsewhere;
};

// For one thread. Give it the files first, so that none can be newer than the logs.
class Audit {
 public:
  Audit(PublicKey key, AuditScope scope) : key_{std::move(key)}, scope_{scope} {}

  // `file` may have any format. A detached signature is tried against each of `contents` in turn.
  void add_file(const std::string& name, const Source& file,
                const std::vector<formats::ContentFile>& contents);

  // Passes on a range's entries from the first, and throws unless they are whole and vouched for.
  using LogReader = std::function<void(const std::function<void(const LogEntry&)>&)>;

  // Returns what the log says. With `end`, nothing from there on is known to be the range's own.
  // `rows` is told of each signature.
  History add_log(const LogReader& read,
                  std::uint64_t end = std::numeric_limits<std::uint64_t>::max(),
                  RowCheck* rows = nullptr);
  void add_export(const LogReader& read);
  void add_gap() { ++summary_.gaps; }

  const PublicKey& key() const { return key_; }
  const std::vector<AuditLine>& lines() const { return lines_; }
  const AuditSummary& summary() const { return summary_; }
  std::uint64_t count(Finding finding) const;
  std::vector<std::uint64_t> indices(Finding finding) const;

  // Throws Error (unsafe) if a signature was reused or unknown.
  void require_safe() const;

  // Why the audit is not clean, though nothing is unsafe.
  std::optional<Error> shortfall() const;

 private:
  void add_signature(const std::string& name, std::uint64_t index, const Bytes& digest);

  PublicKey key_;
  AuditScope scope_;
  std::vector<AuditLine> lines_;
  std::vector<Bytes> digests_;  // The SHA-256 of each line's signature, if it has one.
  std::map<std::uint64_t, Bytes> first_digests_;
  std::set<std::uint64_t> first_indices_;  // Of the ranges whose logs it has seen.
  AuditSummary summary_;
};

// These add the log of every range of the key that the store or the witness has, and throw Error
// (unsafe) if its state is. A signature that is reused or unknown freezes the key in a store.
void audit_store(Audit& audit, const Key& key, const Author& author = {});
void audit_witness(Audit& audit, const std::string& location, const Hooks& hooks);

// audit_store() without its last step, which checks the store as a whole and takes as long as all
// its keys' rows. For the further keys of a store in which one has just passed.
void audit_ranges(Audit& audit, const Key& key, const Author& author);

}  // namespace hbsign::state
