// A log that `log --export` wrote, as an auditor with no store checks it.
#pragma once

#include <map>

#include "state/library.hpp"

namespace hbsign::app {

class ExportedLog {
 public:
  // Throws Error (unsafe) unless the file is this key's whole log up to `head`, unchanged.
  ExportedLog(const std::string& path, const PublicKey& key, const Bytes& head);

  state::Findings examine(const state::Signatures& signatures);
  const state::LogSummary& summary() const { return summary_; }

 private:
  void absorb(const state::LogEntry& entry);

  state::LogSummary summary_;
  std::uint64_t first_index_ = 0;
  std::uint64_t end_index_ = 0;
  std::map<std::uint64_t, Bytes> logged_;  // The SHA-256 of each index's signature.
  std::map<std::uint64_t, Bytes> unlogged_;
};

}  // namespace hbsign::app
