#include "app/cli/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <set>
#include <system_error>

#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/store_access.hpp"
#include "app/cli/temporary.hpp"
#include "core/support/sha256.hpp"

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

Error unwritable(Failure failure, const std::string& path, const std::system_error& cause) {
  stop_if_interrupted();
  return {failure, "cannot write " + in_quotes(path) + ": " + cause.code().message(),
          "check that its directory exists, is writable and has room"};
}

void writing(const Output& output, const std::function<void()>& work) try {
  work();
} catch (const std::system_error& cause) {
  throw unwritable(Failure::retry, output.path(), cause);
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
    const Temporary trial{target_, false};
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
  OutputBatch::run([&](OutputBatch& batch) { batch.add(*this, writer); });
}

void Output::write(ByteView bytes) const {
  write([bytes](const Sink& sink) { sink(bytes); });
}

struct OutputBatch::Draft {
  Draft(const Output& to, Output::Writer content)
      : output{to},
        writer{std::move(content)},
        temporary{to.target_, to.content_ == Content::bundle} {
    writer([&](ByteView piece) { temporary.file().write(piece); });
    sync_file_range(temporary.file().descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);  // A mere start.
  }

  void publish() {
    temporary.file().sync();
    if (output.force_) return temporary.replace_target();
    if (temporary.become_target() || output.holds(writer)) return;
    throw Error{Failure::retry, "something else has just created " + in_quotes(output.path_),
                "choose another name, or add --force to replace it"};
  }

  const Output& output;
  Output::Writer writer;
  Temporary temporary;
  std::function<void()> report = [] {};
};

void OutputBatch::run(const std::function<void(OutputBatch&)>& work) {
  OutputBatch batch;
  try {
    work(batch);
  } catch (const Error&) {
    batch.finish();
    throw;
  }
  batch.finish();
}

void OutputBatch::add(const Output& output, Output::Writer writer) {
  if (!output.target_.empty())
    return writing(output, [&] { drafts_.emplace_back(output, std::move(writer)); });
  finish();
  writing(output, [&] {
    const File out{static_cast<int>(check_system_call(dup(STDOUT_FILENO)))};
    writer([&](ByteView piece) { out.write(piece); });
  });
}

void OutputBatch::then(std::function<void()> report) {
  constexpr std::size_t most_drafts = 256;
  constexpr long spare_descriptors = 64;  // For the witness. A new file gets the lowest free one.
  if (drafts_.empty()) return report();
  drafts_.back().report = std::move(report);
  if (drafts_.size() >= most_drafts ||
      drafts_.back().temporary.file().descriptor() + spare_descriptors > sysconf(_SC_OPEN_MAX) ||
      std::chrono::steady_clock::now() - finished_ > std::chrono::milliseconds{200}) {
    finish();
  }
}

// A file that cannot be written does not spoil those before it.
void OutputBatch::finish() {
  std::list<Draft> drafts = std::exchange(drafts_, {});
  std::exception_ptr failure;
  auto unwritten = drafts.begin();
  try {
    for (; unwritten != drafts.end(); ++unwritten)
      writing(unwritten->output, [&] { unwritten->publish(); });
  } catch (const Error&) {
    failure = std::current_exception();
    drafts.erase(unwritten, drafts.end());
  }
  std::set<fs::path> synced;
  for (const Draft& draft : drafts) {
    const fs::path folder = directory_of(draft.output.target_);
    if (synced.insert(folder).second) writing(draft.output, [&] { sync_directory(folder); });
    draft.report();
  }
  finished_ = std::chrono::steady_clock::now();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hbsign::app
