// What stores and witnesses in files need to know of the file system.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <system_error>

#include "core/support/file.hpp"
#include "core/support/hooks.hpp"

namespace hbsign::state {

// The name of the file system under `path`, which need not exist yet, if its files belong to
// another machine: a server, or the host of a virtual machine. Throws std::system_error.
std::optional<std::string> remote_file_system(const std::filesystem::path& path);

// If there is such a name: the keys that `what` has sign on with a warning, and it takes no new
// one.
void warn_of_file_system(const Hooks& hooks, const std::string& what,
                         const std::optional<std::string>& remote);
void refuse_new_key_on(const std::optional<std::string>& remote);

// Throws Error if `file` would be on a server.
void refuse_network_file_system(const std::filesystem::path& file);

// Whether `path` exists, and this process may not change it.
bool is_write_protected(const std::filesystem::path& path);

// Whether the modes of a file and of the directories above it let everyone read it. `file` is
// canonical.
bool is_world_readable(const std::filesystem::path& file);

// When the file was made, as "SECONDS.NANOSECONDS". No call can set that, so no copy inherits it.
// Empty if the file system keeps none.
std::string birth_time(const File& file);

// "INODE.GENERATION", which tells apart files that were born in one tick of the clock. It is "?" if
// the file system gives no generation, since a new file may then get the number of a deleted one.
std::string inode_of(const File& file);

bool is_same_file(const struct stat& file, const std::filesystem::path& path);

// Makes every name on the way to `file` durable. Those that exist already need it too: whoever made
// them may have died before syncing. Throws std::system_error.
void sync_path_to(const std::filesystem::path& file);

// Explains a failed call on `what`, such as `the witness "/srv/witness"`.
Error file_failure(const std::string& what, const std::system_error& cause);

template <typename Call>
auto explaining_failures(const std::string& what, const Call& call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::system_error& cause) {
    throw file_failure(what, cause);
  }
}

// Locks the empty file that has the name of `path` and `suffix`, which is made for the same users
// if it is missing. Null if another has the lock. Throws std::system_error.
std::shared_ptr<File> try_lock_beside(const std::filesystem::path& path, const std::string& suffix);

}  // namespace hbsign::state
