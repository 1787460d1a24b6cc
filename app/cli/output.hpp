// Files that commands write: whole or not at all. The path "-" is standard output.
#pragma once

#include <filesystem>
#include <string>
#include <system_error>

#include "app/cli/command.hpp"
#include "core/support/stream.hpp"

namespace hbsign::app {

// The one absolute spelling of `path`, which need not exist.
std::filesystem::path resolved(const std::filesystem::path& path);

enum class Content { text, binary, bundle };  // Only text is ever sent to a terminal.

class Output {
 public:
  // Throws Error if `path` cannot be written, so construct this before any index is spent.
  Output(std::string path, Content content, bool force);

  const std::string& path() const { return path_; }
  const std::filesystem::path& target() const { return target_; }

  // Whether a file is in the way: it exists and --force was not given.
  bool blocked() const;
  void refuse_if_blocked() const;

  // Not even --force may write over the passphrase file, or a file that one of these options names.
  void refuse_if_input(const Arguments& arguments, std::vector<std::string> inputs = {}) const;

  using Writer = std::function<void(const Sink&)>;

  // Whether the file already has exactly these bytes.
  bool holds(const Writer& writer) const;

  // Writes a temporary file, syncs it and gives it its name. Without --force it replaces nothing,
  // though a file that already has the same bytes counts as written.
  void write(const Writer& writer) const;
  void write(ByteView bytes) const;

 private:
  friend class OutputBatch;
  Error unwritable(Failure failure, const std::system_error& cause) const;

  std::string path_;
  Content content_;
  std::filesystem::path target_;  // With symbolic links resolved; empty for standard output.
  bool force_;
};

}  // namespace hbsign::app
