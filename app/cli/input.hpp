// Files that commands read. The path "-" is standard input.
#pragma once

#include <limits>
#include <string>

#include "core/support/file.hpp"
#include "core/support/secret.hpp"
#include "core/support/stream.hpp"

namespace hbsign::app {

// A regular file, or a private temporary copy of a pipe.
class InputFile final : public Source {
 public:
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  // `role` names the file in errors: "signature". Throws Error, also for a pipe that brings more
  // than `pipe_limit` bytes.
  InputFile(const std::string& path, const std::string& role, std::uint64_t pipe_limit = unlimited);

  std::uint64_t size() const override { return size_; }
  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override;
  // Throws Error unless the sink has seen all that the file holds.
  void stream(const Sink& sink) const override;

 private:
  void check_size_and_name() const;

  std::string path_;
  File file_;
  bool spooled_ = false;
  std::uint64_t size_ = 0;
};

// The whole of a file of at most `limit` bytes. Throws Error.
Bytes read_file(const std::string& path, const std::string& role, std::size_t limit);

// The same as text, for which UTF-16 may take twice the room.
std::string read_text(const std::string& path, const std::string& role, std::size_t limit);

// The first `limit` bytes of a file, with no copy left behind in memory. Throws Error.
Secret read_secret_file(const std::string& path, const std::string& role, std::size_t limit);

void allow_many_open_files();

inline constexpr std::size_t max_key_file = 1 << 20;

}  // namespace hbsign::app
