// A log that `log --export` wrote, as an auditor with no store reads it.
#pragma once

#include "state/library.hpp"

namespace hbsign::app {

// The reader throws Error (unsafe) unless the file is this key's whole log up to `head`, unchanged.
state::Audit::LogReader exported_log(const std::string& path, const PublicKey& key,
                                     const Bytes& head);

}  // namespace hbsign::app
