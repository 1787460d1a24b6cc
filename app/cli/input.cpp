#include "app/cli/input.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "app/cli/interrupt.hpp"
#include "app/cli/store_access.hpp"
#include "core/support/background.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/support/url.hpp"

namespace hbsign::app {
namespace {

constexpr std::size_t piece_size = 1 << 16;

Error unreadable(const std::string& path, const std::string& role, const std::system_error& cause) {
  stop_if_interrupted();
  return {Failure::usage,
          "cannot read the " + role + " " + in_quotes(without_credentials(path)) + ": " +
              cause.code().message(),
          cause.code() == std::errc::is_a_directory ? "name a file, not a directory"
          : cause.code() == std::errc::too_many_files_open
              ? "name fewer files, or raise the limit with ulimit -n"
              : "check the path and its permissions"};
}

Error too_large(const std::string& path, const std::string& role, std::uint64_t limit) {
  return {
      Failure::usage,
      "the " + role + " " + in_quotes(path) + " is larger than " + std::to_string(limit) + " bytes",
      "check that this is the right file"};
}

struct stat status_of(const File& file) {
  struct stat status {};
  check_system_call(fstat(file.descriptor(), &status));
  return status;
}

File open_input(const std::string& path) {
  if (names_open_store(path)) {
    throw Error{Failure::usage, in_quotes(path) + " is a file of the store that is in use",
                "leave it out, and keep the store in a directory of its own"};
  }
  if (path != "-") return File::open(path, O_RDONLY);
  static bool taken = false;  // A second reader would find nothing, and sign that.
  if (std::exchange(taken, true)) {
    throw Error{Failure::usage, "only one file can come from standard input", "name the others"};
  }
  return File{static_cast<int>(check_system_call(dup(STDIN_FILENO)))};
}

// Throws `excess` once the file has brought more than `limit` bytes.
void read_to_end(const File& file, std::uint64_t limit, const Error& excess, const Sink& sink) {
  Bytes piece(piece_size);
  while (const std::size_t count = file.read_some(piece)) {
    stop_if_interrupted();
    if (count > limit) throw Error{excess};
    limit -= count;
    sink(ByteView{piece}.first(count));
  }
}

// Files such as those of /proc claim to be regular and empty, and yet have content.
bool has_true_size(const File& file) {
  const struct stat status = status_of(file);
  std::uint8_t first = 0;
  return S_ISREG(status.st_mode) && (status.st_size != 0 || file.read_at(0, {&first, 1}) == 0);
}

// Copies a pipe into a file that has no name, so that it can be read again.
File spool(const File& pipe, std::uint64_t limit, const Error& excess) {
  const auto guarded = [](const auto& action) {
    try {
      return action();
    } catch (const std::system_error& cause) {
      throw Error{Failure::retry, "cannot keep a copy of piped input: " + cause.code().message(),
                  "set TMPDIR to a directory with enough room, or name a regular file"};
    }
  };
  File copy = guarded(File::temporary);
  read_to_end(pipe, limit, excess, [&](ByteView piece) { guarded([&] { copy.write(piece); }); });
  return copy;
}

}  // namespace

InputFile::InputFile(const std::string& path, const std::string& role, std::uint64_t pipe_limit)
    : path_{path} {
  try {
    file_ = open_input(path);
    spooled_ = path == "-" || !has_true_size(file_);
    if (spooled_) file_ = spool(file_, pipe_limit, too_large(path, role, pipe_limit));
    size_ = static_cast<std::uint64_t>(status_of(file_).st_size);
  } catch (const std::system_error& cause) {
    throw unreadable(path, role, cause);
  }
}

void InputFile::read(std::uint64_t offset, std::span<std::uint8_t> out) const {
  stop_if_interrupted();
  try {
    if (file_.read_at(offset, out) != out.size()) throw changed_while_read(path_);
  } catch (const std::system_error& cause) {
    throw Error{Failure::retry, "cannot read " + in_quotes(path_) + ": " + cause.code().message(),
                "check the disk, then try again"};
  }
}

void InputFile::stream(const Sink& sink) const {
  stream_reading_ahead(*this, sink);
  check_size_and_name();
}

// Notices what a hash cannot: bytes added at the end, or another file renamed into its place.
void InputFile::check_size_and_name() const {
  std::uint8_t beyond = 0;
  const struct stat opened = status_of(file_);
  if (file_.read_at(size_, {&beyond, 1}) != 0) throw changed_while_read(path_);
  struct stat named {};
  if (!spooled_ && stat(path_.c_str(), &named) == 0 && named.st_ino != opened.st_ino) {
    throw changed_while_read(path_);
  }
}

Bytes read_file(const std::string& path, const std::string& role, std::size_t limit) {
  Bytes content;
  try {
    read_to_end(open_input(path), limit, too_large(path, role, limit),
                [&](ByteView piece) { append(content, piece); });
  } catch (const std::system_error& cause) {
    throw unreadable(path, role, cause);
  }
  return content;
}

std::string read_text(const std::string& path, const std::string& role, std::size_t limit) {
  const std::optional<Secret> text = to_utf8(read_file(path, role, 2 * limit + 2));
  if (text) return std::string{text_of(*text)};
  throw Error{
      Failure::usage,
      "the " + role + " " + in_quotes(path) + " is not the text that its byte-order mark says",
      "save it as UTF-8"};
}

void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Secret read_secret_file(const std::string& path, const std::string& role, std::size_t limit) {
  Secret content;  // It grows, so that a small file stays in locked memory.
  std::size_t size = 0;
  try {
    const File file = open_input(path);
    while (size < limit) {
      if (size == content.size()) content.resize(std::min(limit, size + 4096));
      const std::size_t count = file.read_some(std::span{content}.subspan(size));
      if (count == 0) break;
      size += count;
    }
  } catch (const std::system_error& cause) {
    throw unreadable(path, role, cause);
  }
  content.resize(size);
  return content;
}

}  // namespace hbsign::app
