#include "state/log/audit.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/sign/verification.hpp"
#include "core/support/json.hpp"
#include "formats/keys/public_key.hpp"
#include "state/log/history.hpp"
#include "state/log/row_check.hpp"

namespace hbsign::state {
namespace {

struct Examined {
  std::vector<std::pair<std::uint64_t, Bytes>> signatures;  // Index and SHA-256.
  bool has_own = false;  // Not only on the certificates that it encloses.
  std::string failure;
};

bool is_about_the_file(const Error& error) {
  return error.failure() == Failure::invalid || error.failure() == Failure::usage;
}

Examined examine(const Source& file, const PublicKey& key, const formats::ContentFile& content) {
  Examined found;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      if (!is_about_the_file(error)) throw;
      if (found.failure.empty()) found.failure = error.what();
    }
  };
  std::vector<formats::Published> all;
  attempt([&] { all = formats::read_published(file, key, content); });
  for (const formats::Published& one : all) {
    attempt([&] {
      const sign::Verdict verdict = sign::verify(one.key, one.signature, one.message);
      if (!verdict.valid) throw Error{Failure::invalid, verdict.reason, ""};
      Bytes signature(one.key.scheme == Scheme::lms ? formats::hss_prefix_size : 0);
      append(signature, one.signature);
      found.signatures.emplace_back(static_cast<std::uint64_t>(verdict.facts.value().index),
                                    to_bytes(sha256(signature)));
      found.has_own |= !one.enclosed;
    });
  }
  return found;
}

std::string signer_of(const LogEntry& entry) {
  const Json detail = object_or_null(entry.detail);
  const Json& by = member(detail, "by");
  if (const auto grant = text_at(by, "grant")) return "grant " + *grant;
  if (const auto user = text_at(by, "user")) return *user + "@" + text_at(by, "host").value_or("");
  return "unknown";
}

Finding finding_of_unlogged(const History& history, std::uint64_t end, std::uint64_t index) {
  end = std::max(history.range.next_index, std::min(end, history.range.end_index));
  if (index < history.first_index || index >= end) return Finding::foreign;
  return history.is_open(index) ? Finding::unknown : Finding::skipped;
}

}  // namespace

std::string name_of(Finding finding) {
  return std::array{"foreign", "skipped",    "unknown",    "logged",
                    "reused",  "unverified", "unpublished"}
      .at(static_cast<std::size_t>(finding));
}

void Audit::add_file(const std::string& name, const Source& file,
                     const std::vector<formats::ContentFile>& contents) {
  Examined found;
  for (const formats::ContentFile& content : contents) {
    if (!found.has_own) found = examine(file, key_, content);
  }
  for (const auto& [index, digest] : found.signatures) add_signature(name, index, digest);
  // Beside a good signature, another may be that of another key. A CA only has enclosed ones.
  if (found.has_own || (!found.signatures.empty() && found.failure.empty())) return;
  lines_.push_back({name, Finding::unverified, {}, found.failure});
  digests_.emplace_back();
}

void Audit::add_signature(const std::string& name, std::uint64_t index, const Bytes& digest) {
  const bool has_rival = first_digests_.try_emplace(index, digest).first->second != digest;
  lines_.push_back({name, has_rival ? Finding::reused : Finding::foreign, index});
  digests_.push_back(digest);
}

History Audit::add_log(const LogReader& read, std::uint64_t end, RowCheck* rows) {
  History history;
  std::map<std::uint64_t, Bytes> logged;  // The signatures' SHA-256, for the files' indices.
  std::vector<AuditLine> unpublished;
  read([&](const LogEntry& entry) {
    if (const std::optional<History::Steps> steps = history.add(entry)) {
      if (rows != nullptr) rows->add(entry.index, *steps);
      if (first_digests_.contains(entry.index)) logged[entry.index] = steps->signature_sha256;
    }
    if (entry.event == event::split) summary_.elsewhere[entry.index] = entry.index + entry.count;
    if (entry.event != event::sign || !scope_.period.covers(entry)) return;
    ++summary_.signatures;
    ++summary_.signatures_by[signer_of(entry)];
    if (scope_.complete && !first_digests_.contains(entry.index))
      unpublished.push_back({entry.file, Finding::unpublished, entry.index});
  });

  for (std::size_t at = 0; at < lines_.size(); ++at) {
    AuditLine& line = lines_[at];
    if (digests_[at].empty()) continue;
    Finding finding = finding_of_unlogged(history, end, line.index.value());
    // Signing is deterministic, so two valid signatures with one index differ in what they sign.
    if (const auto found = logged.find(line.index.value()); found != logged.end())
      finding = found->second == digests_[at] ? Finding::logged : Finding::reused;
    line.finding = std::max(line.finding, finding);
  }
  lines_.insert(lines_.end(), unpublished.begin(), unpublished.end());
  digests_.resize(lines_.size());
  first_indices_.insert(history.first_index);
  std::erase_if(summary_.elsewhere,
                [&](const auto& range) { return first_indices_.contains(range.first); });
  summary_.entries += history.entries;
  summary_.gaps += history.gaps;
  for (const auto& [index, steps] : history.reserved)
    summary_.pending += history.is_open(index) ? 1U : 0U;
  return history;
}

void Audit::add_export(const LogReader& read) {
  add_log(read);
  require_safe();
}

std::uint64_t Audit::count(Finding finding) const {
  return static_cast<std::uint64_t>(std::ranges::count(lines_, finding, &AuditLine::finding));
}

std::vector<std::uint64_t> Audit::indices(Finding finding) const {
  std::vector<std::uint64_t> found;
  for (const AuditLine& line : lines_) {
    if (line.finding == finding) found.push_back(line.index.value());
  }
  return found;
}

void Audit::require_safe() const {
  if (const auto reused = indices(Finding::reused); !reused.empty()) {
    throw Error{Failure::unsafe, "index " + std::to_string(reused.back()) + " was used twice",
                "anyone may be able to forge with this key: retire it and replace it"};
  }
  if (const auto unknown = indices(Finding::unknown); !unknown.empty()) {
    throw Error{Failure::unsafe,
                "index " + std::to_string(unknown.back()) + " is unknown to the log",
                "a recent signature belongs in a later export; otherwise a copy of the key has "
                "signed, so audit the store, which freezes it"};
  }
}

std::optional<Error> Audit::shortfall() const {
  struct Lack {
    std::uint64_t count;
    const char* cause;
    const char* hint;
  };
  for (const auto& [number, cause, hint] :
       {Lack{count(Finding::unverified), "files that did not verify, and could not be checked",
             "put each detached signature beside its file, and give --prehash if it was used"},
        Lack{count(Finding::skipped),
             "signatures that are in no log, though their indices are given up",
             "a copy of the key has signed, or the log has lost them; find out which"},
        Lack{count(Finding::foreign), "signatures of a range whose log is not here",
             "audit them in the store or the witness that has that range"},
        Lack{count(Finding::unpublished), "logged signatures that are not among the files",
             "find out what became of them; \"hbsign log --index N\" says who made each"},
        Lack{summary_.gaps, "gaps in the log, where signatures may have been made and not logged",
             "the log cannot say what was signed there, so hold what was published against your "
             "own records"}}) {
    if (number > 0) {
      return Error{Failure::invalid,
                   "the audit is not clean; " + std::string{cause} + ": " + std::to_string(number),
                   hint};
    }
  }
  return std::nullopt;
}

}  // namespace hbsign::state
