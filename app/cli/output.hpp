// Files that commands write: whole or not at all. The path "-" is standard output.
#pragma once

#include <chrono>
#include <filesystem>
#include <list>
#include <string>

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

  std::string path_;
  Content content_;
  std::filesystem::path target_;  // With symbolic links resolved; empty for standard output.
  bool force_;
};

// Writes files as Output::write() does, but lets those that come within a moment go to the disk
// together, and syncs each of their folders once.
class OutputBatch {
 public:
  // All that `work` adds is written before this returns or throws.
  static void run(const std::function<void(OutputBatch&)>& work);

  void add(const Output& output, Output::Writer writer);  // It keeps both until then.
  void then(std::function<void()> report);  // To be called once the files so far are durable.

 private:
  struct Draft;
  OutputBatch() = default;
  void finish();

  std::list<Draft> drafts_;
  std::chrono::steady_clock::time_point finished_ = std::chrono::steady_clock::now();
};

}  // namespace hbsign::app
