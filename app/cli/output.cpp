#include "app/cli/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/store_access.hpp"
#include "core/support/sha256.hpp"

namespace hbsign::app {
namespace {

namespace fs = std::filesystem;

// A hidden file beside the output, which disappears unless it is renamed.
class Temporary {
 public:
  Temporary(const fs::path& directory, unsigned mode)
      : path_{directory / (".hbsign-" + unique_name() + ".tmp")},
        file_{File::open(path_, O_WRONLY | O_CREAT | O_EXCL, mode)} {}
  Temporary(const Temporary&) = delete;
  ~Temporary() { unlink(path_.c_str()); }

  const File& file() const { return file_; }

  void replace(const fs::path& target) const {
    check_system_call(std::rename(path_.c_str(), target.c_str()));
  }

  // Returns false if `target` exists.
  bool become(const fs::path& target) const {
#ifdef RENAME_NOREPLACE
    int result = renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE);
    // Some file systems lack that flag, and a link refuses to replace just as well.
    if (result != 0 && (errno == EINVAL || errno == ENOSYS)) {
      result = link(path_.c_str(), target.c_str());
    }
#else  // As with musl.
    const int result = link(path_.c_str(), target.c_str());
#endif
    if (result != 0 && errno == EEXIST) return false;
    check_system_call(result);
    return true;
  }

 private:
  fs::path path_;
  File file_;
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
    : path_{std::move(path)}, force_{force} {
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
    const Temporary trial{directory_of(target_), 0600};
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
  inputs.insert(inputs.end(), {"--passphrase-file", "--token-file", "--server-ca"});
  for (const std::string& name : inputs) {
    for (const std::string& input : arguments.all(name)) {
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

void Output::write(const Writer& writer, unsigned mode) const {
  try {
    if (target_.empty()) {
      const File out{static_cast<int>(check_system_call(dup(STDOUT_FILENO)))};
      writer([&](ByteView piece) { out.write(piece); });
      return;
    }
    const Temporary temporary{directory_of(target_), mode};
    writer([&](ByteView piece) { temporary.file().write(piece); });
    temporary.file().sync();
    if (force_) {
      temporary.replace(target_);
    } else if (!temporary.become(target_) && !holds(writer)) {
      throw Error{Failure::retry, "something else has just created " + in_quotes(path_),
                  "choose another name, or add --force to replace it"};
    }
    sync_directory(directory_of(target_));
  } catch (const std::system_error& cause) {
    throw unwritable(Failure::retry, path_, cause);
  }
}

void Output::write(ByteView bytes, unsigned mode) const {
  write([bytes](const Sink& sink) { sink(bytes); }, mode);
}

}  // namespace hbsign::app
