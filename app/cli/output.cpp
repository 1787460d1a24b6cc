#include "app/cli/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <map>

#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/output_batch.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/store_access.hpp"
#include "app/cli/temporary.hpp"
#include "app/wire/earlier_tries.hpp"

namespace hbsign::app {
namespace {

namespace fs = std::filesystem;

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

}  // namespace

fs::path resolved(const fs::path& path) {
  std::error_code problem;
  const fs::path name = path.filename();
  if (!name.empty() && name != "." && name != ".." && !fs::is_symlink(path, problem)) {
    static std::map<fs::path, fs::path> folders;  // The files of a batch share a few.
    fs::path& folder = folders[path.parent_path()];
    if (folder.empty()) folder = fs::canonical(directory_of(path), problem);  // If it exists.
    if (!folder.empty()) return folder / name;
  }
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
    static fs::path tried;  // The outputs of a batch mostly share a folder.
    if (directory_of(target_) != tried) const Temporary trial{target_, false};
    tried = directory_of(target_);
  } catch (const std::system_error& cause) {
    const bool disk_trouble =
        cause.code() == std::errc::no_space_on_device || cause.code() == std::errc::io_error;
    throw unwritable(disk_trouble ? Failure::retry : Failure::usage, cause);
  }
}

Error Output::unwritable(Failure failure, const std::system_error& cause) const {
  stop_if_interrupted();
  return {failure, "cannot write " + in_quotes(path_) + ": " + cause.code().message(),
          "check that its directory exists, is writable and has room"};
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
  const Stream found = [&](const Sink& sink) { InputFile{target_, "output"}.stream(sink); };
  return fs::is_regular_file(target_) && sha256_of(writer) == sha256_of(found);
}

void Output::write(const Writer& writer) const {
  OutputBatch::run([&](OutputBatch& batch) { batch.add(*this, writer); });
}

void Output::write(ByteView bytes) const {
  write([bytes](const Sink& sink) { sink(bytes); });
}

}  // namespace hbsign::app
