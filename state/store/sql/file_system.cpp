#include "state/store/sql/file_system.hpp"

#include <fcntl.h>
#include <mntent.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "core/support/file.hpp"

namespace hbsign::state {
namespace {

namespace fs = std::filesystem;

// By the magic numbers of statfs(2).
constexpr std::array<std::pair<std::uint32_t, std::string_view>, 13> magic_numbers{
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
     {0x01161970, "GFS2"},
     {0x01021997, "9p"},
     {0x786f4256, "vboxsf"}}};
constexpr std::uint32_t fuse_magic = 0x65735546;
constexpr std::array<std::string_view, 9> remote_fuse_types{
    "fuse.sshfs",   "fuse.glusterfs", "fuse.ceph-fuse", "fuse.s3fs",       "fuse.rclone",
    "fuse.gcsfuse", "fuse.juicefs",   "virtiofs",       "fuse.vmhgfs-fuse"};

// Those of the above by which a virtual machine sees a folder of its host.
constexpr std::array<std::string_view, 4> shared_folder_types{"9p", "vboxsf", "virtiofs",
                                                              "fuse.vmhgfs-fuse"};

// All FUSE file systems share one magic number, and only the mount table names them.
std::string mount_type(const fs::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> table{setmntent("/proc/self/mounts", "r"), endmntent};
  const std::string inside = fs::canonical(path) / "";
  std::string type;
  std::size_t longest = 0;
  mntent entry{};
  std::string line(std::size_t{1} << 16, '\0');
  while (table && getmntent_r(table.get(), &entry, line.data(), static_cast<int>(line.size()))) {
    const std::string mount_point = fs::path{entry.mnt_dir} / "";
    if (inside.starts_with(mount_point) && mount_point.size() >= longest) {
      longest = mount_point.size();
      type = entry.mnt_type;
    }
  }
  return type;
}

}  // namespace

std::optional<std::string> remote_file_system(const fs::path& path) {
  fs::path existing = fs::absolute(path);
  while (!fs::exists(existing)) existing = existing.parent_path();
  struct statfs status {};
  check_system_call(statfs(existing.c_str(), &status));
  const auto magic = static_cast<std::uint32_t>(status.f_type);
  for (const auto& [known, name] : magic_numbers) {
    if (magic == known) return std::string{name};
  }
  if (magic != fuse_magic) return std::nullopt;
  std::string type = mount_type(existing);
  if (std::ranges::count(remote_fuse_types, type) == 0) return std::nullopt;
  return type;
}

void warn_of_file_system(const Hooks& hooks, const std::string& what,
                         const std::optional<std::string>& remote) {
  if (!remote) return;
  hooks.log(Level::warning, what + " is on " + *remote +
                                ", whose locks and syncs cannot be trusted to issue an index only "
                                "once; move it to a local disk");
}

void refuse_new_key_on(const std::optional<std::string>& remote) {
  if (!remote) return;
  throw Error{Failure::unsafe,
              "a new key needs a store and a witness whose file systems can be trusted, and " +
                  *remote + " cannot be",
              "keep both on local disks, or on servers"};
}

void refuse_network_file_system(const fs::path& file) {
  const std::optional<std::string> type = remote_file_system(file);
  if (!type || std::ranges::count(shared_folder_types, *type) > 0) return;
  throw Error{Failure::unsafe,
              "the store " + in_quotes(file) + " is on a network file system (" + *type +
                  "), where SQLite's locks and syncs cannot be trusted to issue an index only once",
              "keep the store on a local disk, or share one through --store postgresql://..."};
}

bool is_write_protected(const fs::path& path) {
  return access(path.c_str(), W_OK) != 0 && (errno == EACCES || errno == EROFS || errno == EPERM);
}

bool is_world_readable(const fs::path& file) {
  const auto has_mode = [](const fs::path& path, mode_t bit) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && (status.st_mode & bit) != 0;
  };
  if (!has_mode(file, S_IROTH)) return false;
  for (fs::path above = file.parent_path(); above.has_relative_path();
       above = above.parent_path()) {
    if (!has_mode(above, S_IXOTH)) return false;
  }
  return true;
}

std::string birth_time(const File& file) {
  struct statx status {};
  const bool known = statx(file.descriptor(), "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
                     (status.stx_mask & STATX_BTIME) != 0 && status.stx_btime.tv_sec > 0;
  if (!known) return {};
  const std::string fraction = std::to_string(status.stx_btime.tv_nsec + 1'000'000'000).substr(1);
  return std::to_string(status.stx_btime.tv_sec) + '.' + fraction;
}

std::string inode_of(const File& file) {
  struct stat status {};
  check_system_call(fstat(file.descriptor(), &status));
  constexpr unsigned long get_generation = _IOR('v', 1, long);  // Linux's FS_IOC_GETVERSION.
  unsigned long generation = 0;
  if (ioctl(file.descriptor(), get_generation, &generation) != 0) return "?";
  return std::to_string(status.st_ino) + '.' + std::to_string(generation);
}

bool is_same_file(const struct stat& file, const fs::path& path) {
  struct stat named {};
  return stat(path.c_str(), &named) == 0 && named.st_dev == file.st_dev &&
         named.st_ino == file.st_ino;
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
      code == std::errc::filename_too_long || code == std::errc::operation_not_permitted ||
      code == std::errc::is_a_directory || code == std::errc::too_many_symbolic_link_levels;
  return Error{
      wrong_place ? Failure::usage : Failure::retry, "cannot use " + what + ": " + code.message(),
      wrong_place ? "check the path and its permissions" : "check the disk, then try again",
      Reason::store_setup};
}

std::shared_ptr<File> try_lock_beside(const std::filesystem::path& path,
                                      const std::string& suffix) {
  const std::string name = path.native() + suffix;
  struct stat model {};
  check_system_call(stat(path.c_str(), &model));
  if (const File made{open(name.c_str(), O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
      made.descriptor() >= 0) {
    check_system_call(fchmod(made.descriptor(), model.st_mode & 0666));
    if (geteuid() == 0) check_system_call(fchown(made.descriptor(), model.st_uid, model.st_gid));
  } else if (errno != EEXIST) {
    check_system_call(-1);
  }
  auto file = std::make_shared<File>(File::open(name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  if (flock(file->descriptor(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) check_system_call(-1);
  return nullptr;
}

}  // namespace hbsign::state
