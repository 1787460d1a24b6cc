#include "state/sql/file_system.hpp"

#include <mntent.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "core/support/file.hpp"

namespace hbsign::state {
namespace {

namespace fs = std::filesystem;

// The magic numbers of statfs(2).
constexpr std::array<std::pair<std::uint32_t, std::string_view>, 11> network_types{
    {{0x6969, "NFS"},
     {0x517b, "SMB"},
     {0xff534d42, "CIFS"},
     {0xfe534d42, "SMB2"},
     {0x00c36400, "Ceph"},
     {0x5346414f, "AFS"},
     {0x6b414653, "AFS"},
     {0x0bd00bd0, "Lustre"},
     {0x47504653, "GPFS"},
     {0x7461636f, "OCFS2"},
     {0x01161970, "GFS2"}}};
constexpr std::uint32_t fuse_type = 0x65735546;
constexpr std::array<std::string_view, 7> network_fuse_types{
    "fuse.sshfs",  "fuse.glusterfs", "fuse.ceph-fuse", "fuse.s3fs",
    "fuse.rclone", "fuse.gcsfuse",   "fuse.juicefs"};

// All FUSE file systems share one magic number, and only the mount table names them.
std::string mount_type(const fs::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> table{setmntent("/proc/self/mounts", "r"), endmntent};
  const std::string inside = fs::canonical(path) / "";
  std::string type;
  std::size_t longest = 0;
  while (const mntent* entry = table ? getmntent(table.get()) : nullptr) {
    const std::string mount_point = fs::path{entry->mnt_dir} / "";
    if (inside.starts_with(mount_point) && mount_point.size() >= longest) {
      longest = mount_point.size();
      type = entry->mnt_type;
    }
  }
  return type;
}

std::string network_type(fs::path path) {
  while (!fs::exists(path)) path = path.parent_path();
  struct statfs status {};
  check_system_call(statfs(path.c_str(), &status));
  const auto magic = static_cast<std::uint32_t>(status.f_type);
  for (const auto& [known, name] : network_types) {
    if (magic == known) return std::string{name};
  }
  if (magic != fuse_type) return {};
  const std::string type = mount_type(path);
  return std::ranges::count(network_fuse_types, type) > 0 ? type : std::string{};
}

}  // namespace

void refuse_network_file_system(const fs::path& file) {
  const std::string type = network_type(file);
  if (type.empty()) return;
  throw Error{Failure::unsafe,
              "the store " + in_quotes(file) + " is on a network file system (" + type +
                  "), where SQLite's locks and syncs cannot be trusted to issue an index only once",
              Reason::store_on_network};
}

void sync_path_to(const fs::path& file) {
  for (fs::path name = fs::canonical(file); name.has_relative_path(); name = name.parent_path()) {
    try {
      sync_directory(name.parent_path());
    } catch (const std::system_error& cause) {
      // We made no name in a directory that we may not read, or that has nothing to sync.
      if (cause.code() != std::errc::permission_denied &&
          cause.code() != std::errc::invalid_argument &&
          cause.code() != std::errc::read_only_file_system) {
        throw;
      }
    }
  }
}

Error file_failure(const std::string& what, const std::system_error& cause) {
  const std::error_code code = cause.code();
  const bool wrong_place =
      code == std::errc::permission_denied || code == std::errc::not_a_directory ||
      code == std::errc::read_only_file_system || code == std::errc::no_such_file_or_directory ||
      code == std::errc::filename_too_long;
  return {wrong_place ? Failure::usage : Failure::retry,
          "cannot use " + what + ": " + code.message(),
          wrong_place ? "check the path and its permissions" : "check the disk, then try again"};
}

}  // namespace hbsign::state
