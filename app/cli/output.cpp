#include "app/cli/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/store_access.hpp"
#include "core/support/sha256.hpp"

namespace hbsign::app {
namespace {

namespace fs = std::filesystem;

// A file that has no name until it is whole, so that not even a kill leaves it behind. On a file
// system that has no such files, as FAT has not, it is called TARGET.partial or has a hidden name.
class Temporary {
 public:
  Temporary(fs::path target, Content content, unsigned mode)
      : target_{std::move(target)},
        is_secret_{content == Content::bundle},
        name_{is_secret_ ? fs::path{target_.native() + ".partial"}
                         : directory_of(target_) / (".hbsign-" + unique_name() + ".tmp")},
        file_{open(directory_of(target_).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode)} {
    if (file_.descriptor() < 0 && errno != EOPNOTSUPP && errno != EISDIR) check_system_call(-1);
    handle_ = "/proc/self/fd/" + std::to_string(file_.descriptor());
    if (fs::exists(fs::symlink_status(handle_))) return;
    if (is_secret_) unlink(name_.c_str());  // As an earlier try may have left it.
    file_ = File::open(name_, O_WRONLY | O_CREAT | O_EXCL, mode);
    has_name_ = true;
  }
  Temporary(const Temporary&) = delete;
  ~Temporary() {
    if (has_name_) unlink(name_.c_str());
  }

  const File& file() const { return file_; }

  void replace_target() {
    if (become_target()) return;
    if (!has_name_ && is_secret_) {  // Only a rename replaces in one step, and that needs a name.
      check_system_call(unlink(target_.c_str()));
      check_system_call(link_as(target_));
      return;
    }
    if (!std::exchange(has_name_, true)) check_system_call(link_as(name_));
    check_system_call(std::rename(name_.c_str(), target_.c_str()));
  }

  // Returns false if the target exists.
  bool become_target() const {
    const int result = has_name_ ? rename_unless_taken() : link_as(target_);
    if (result != 0 && errno == EEXIST) return false;
    check_system_call(result);
    return true;
  }

 private:
  int link_as(const fs::path& name) const {
    return linkat(AT_FDCWD, handle_.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW);
  }

  // Some file systems lack that flag, as musl does, and a link refuses to replace just as well.
  int rename_unless_taken() const {
#ifdef RENAME_NOREPLACE
    const int result =
        renameat2(AT_FDCWD, name_.c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE);
    if (result == 0 || (errno != EINVAL && errno != ENOSYS)) return result;
#endif
    return link(name_.c_str(), target_.c_str());
  }

  fs::path target_;
  bool is_secret_;
  fs::path name_;
  File file_;
  fs::path handle_;
  bool has_name_ = false;
};

// Not even --force may write over a store, a witness or a bundle. `key split` judges bundles
// itself.
bool holds_state(const std::string& path, Content content) {
  if (names_open_store(path)) return true;
  for (const std::string_view suffix : {"-wal", "-shm"}) {
    const std::string store = path.substr(0, path.size() - suffix.size());
    if (path.ends_with(suffix) && fs::is_regular_file(store) && holds_state(store, Content::bundle))
      return true;
  }
  Bytes start(72);
  if (access(path.c_str(), R_OK) == 0) File::open(path, O_RDONLY).read_at(0, start);
  const std::string_view text = text_of(start);
  return (text.starts_with("SQLite format 3") && text.ends_with("HBSG")) ||
         text.starts_with("hbsign-witness ") || text.starts_with("hbsign-store ") ||
         text.starts_with("hbsign-import ") || text.starts_with("hbsign-key ") ||
         (text.starts_with("hbsign bundle\n") && content != Content::bundle);
}

Error unwritable(Failure failure, const std::string& path, const std::system_error& cause) {
  stop_if_interrupted();
  return {failure, "cannot write " + in_quotes(path) + ": " + cause.code().message(),
          "check that its directory exists, is writable and has room"};
}

}  // namespace

fs::path resolved(const fs::path& path) {
  std::error_code problem;
  const fs::path canonical = fs::weakly_canonical(fs::absolute(path, problem), problem);
  return problem ? path : canonical;
}

Output::Output(std::string path, Content content, bool force)
    : path_{std::move(path)}, content_{content}, force_{force} {
  if (path_ == "-") {
    if (content != Content::text && isatty(STDOUT_FILENO) != 0) {
      throw Error{Failure::usage, "binary output would go to a terminal",
                  "redirect it, or name a file with -o"};
    }
    yield_standard_output();
    return;
  }
  try {
    const fs::file_status status = fs::status(path_);
    if (!fs::path{path_}.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
      throw Error{Failure::usage, "the output " + in_quotes(path_) + " is not a regular file",
                  "name a file, or - for standard output"};
    }
    if (force && holds_state(path_, content)) {
      throw Error{Failure::usage,
                  "the output " + in_quotes(path_) + " is a store, a witness or a bundle",
                  "choose another name"};
    }
    target_ = resolved(path_);
    const Temporary trial{target_, Content::binary, 0600};
  } catch (const std::system_error& cause) {
    const bool disk_trouble =
        cause.code() == std::errc::no_space_on_device || cause.code() == std::errc::io_error;
    throw unwritable(disk_trouble ? Failure::retry : Failure::usage, path_, cause);
  }
}

bool Output::blocked() const {
  return !force_ && !target_.empty() && fs::exists(fs::symlink_status(target_));
}

void Output::refuse_if_blocked() const {
  if (blocked()) {
    throw Error{Failure::usage, in_quotes(path_) + " already exists",
                "choose another name, or add --force to replace it"};
  }
}

void Output::refuse_if_input(const Arguments& arguments, std::vector<std::string> inputs) const {
  inputs.insert(inputs.end(), {"--passphrase-file", "--custodian", "--token-file", "--server-ca"});
  for (const std::string& name : inputs) {
    for (std::string input : arguments.all(name)) {
      if (name == "--custodian") input = CustodianOption{input}.file.value_or("");
      if (input.empty() || input == "-" || resolved(input) != target_) continue;
      throw Error{Failure::usage, "the output " + in_quotes(path_) + " is also this call's " + name,
                  "name another output"};
    }
  }
}

bool Output::holds(const Writer& writer) const {
  if (!fs::is_regular_file(target_)) return false;
  Sha256 wanted;
  writer([&](ByteView piece) { wanted.update(piece); });
  Sha256 found;
  InputFile{target_, "output"}.stream([&](ByteView piece) { found.update(piece); });
  return found.finish() == wanted.finish();
}

void Output::write(const Writer& writer) const {
  try {
    if (target_.empty()) {
      const File out{static_cast<int>(check_system_call(dup(STDOUT_FILENO)))};
      writer([&](ByteView piece) { out.write(piece); });
      return;
    }
    Temporary temporary{target_, content_, content_ == Content::bundle ? 0600U : 0666U};
    writer([&](ByteView piece) { temporary.file().write(piece); });
    temporary.file().sync();
    if (force_) {
      temporary.replace_target();
    } else if (!temporary.become_target() && !holds(writer)) {
      throw Error{Failure::retry, "something else has just created " + in_quotes(path_),
                  "choose another name, or add --force to replace it"};
    }
    sync_directory(directory_of(target_));
  } catch (const std::system_error& cause) {
    throw unwritable(Failure::retry, path_, cause);
  }
}

void Output::write(ByteView bytes) const {
  write([bytes](const Sink& sink) { sink(bytes); });
}

}  // namespace hbsign::app
