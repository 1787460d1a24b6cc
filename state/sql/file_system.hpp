// What stores and witnesses in files need to know of the file system.
#pragma once

#include <filesystem>
#include <system_error>

#include "core/support/error.hpp"

namespace hbsign::state {

// Throws Error if `file`, which is absolute and need not exist yet, would be on a network.
void refuse_network_file_system(const std::filesystem::path& file);

// Makes every name on the way to `file` durable. Those that exist already need it too: whoever made
// them may have died before syncing. Throws std::system_error.
void sync_path_to(const std::filesystem::path& file);

// Explains a failed call on `what`, such as `the witness "/srv/witness"`.
Error file_failure(const std::string& what, const std::system_error& cause);

}  // namespace hbsign::state
