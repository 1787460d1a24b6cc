// A key's log as a file, which an auditor with no store can read.
#pragma once

#include "app/cli/output.hpp"
#include "state/library.hpp"

namespace hbsign::app {

using VisitEntry = std::function<void(const state::LogEntry&, const std::string& range_id)>;
using LogReader = std::function<void(const VisitEntry&)>;

LogReader stored_log(const state::Key& key);

struct LogExport {
  std::uint64_t entries = 0;
  std::string head;  // In hex.
};

LogExport export_log(const LogReader& read, const Output& output);

// The reader throws Error (unsafe) unless the file is this key's whole log up to `head`, unchanged.
state::Audit::LogReader exported_log(const std::string& path, const PublicKey& key,
                                     const Bytes& head);

}  // namespace hbsign::app
