#include "app/cli/temporary.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "core/support/secret.hpp"

namespace hbsign::app {

namespace fs = std::filesystem;

Temporary::Temporary(fs::path target, bool is_secret)
    : target_{std::move(target)},
      is_secret_{is_secret},
      name_{is_secret_ ? fs::path{target_.native() + ".partial"}
                       : directory_of(target_) / (".hbsign-" + unique_name() + ".tmp")} {
  const unsigned mode = is_secret_ ? 0600 : 0666;
  file_ = File{open(directory_of(target_).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode)};
  if (file_.descriptor() < 0 && errno != EOPNOTSUPP && errno != EISDIR) check_system_call(-1);
  handle_ = "/proc/self/fd/" + std::to_string(file_.descriptor());
  if (fs::exists(fs::symlink_status(handle_))) return;
  if (is_secret_) unlink(name_.c_str());  // As an earlier try may have left it.
  file_ = File::open(name_, O_WRONLY | O_CREAT | O_EXCL, mode);
  has_name_ = true;
}

Temporary::~Temporary() {
  if (has_name_) unlink(name_.c_str());
}

void Temporary::replace_target() {
  if (become_target()) return;
  if (!has_name_ && is_secret_) {  // Only a rename replaces in one step, and that needs a name.
    check_system_call(unlink(target_.c_str()));
    check_system_call(link_as(target_));
    return;
  }
  if (!std::exchange(has_name_, true)) check_system_call(link_as(name_));
  check_system_call(std::rename(name_.c_str(), target_.c_str()));
}

bool Temporary::become_target() const {
  const int result = has_name_ ? rename_unless_taken() : link_as(target_);
  if (result != 0 && errno == EEXIST) return false;
  check_system_call(result);
  return true;
}

int Temporary::link_as(const fs::path& name) const {
  return linkat(AT_FDCWD, handle_.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW);
}

// Some file systems lack that flag, as musl does, and a link refuses to replace just as well.
int Temporary::rename_unless_taken() const {
#ifdef RENAME_NOREPLACE
  const int result =
      renameat2(AT_FDCWD, name_.c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE);
  if (result == 0 || (errno != EINVAL && errno != ENOSYS)) return result;
#endif
  return link(name_.c_str(), target_.c_str());
}

}  // namespace hbsign::app
