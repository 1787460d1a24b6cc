// Files that commands read. The path "-" is standard input.
#pragma once

#include <optional>
#include <string>

#include "core/support/file.hpp"
#include "core/support/secret.hpp"
#include "core/support/sha256.hpp"
#include "core/support/stream.hpp"

namespace hbsign::app {

// A regular file, or a private temporary copy of a pipe.
class InputFile final : public Source {
 public:
  // `role` names the file in errors: "signature". Throws Error.
  InputFile(const std::string& path, const std::string& role);

  std::uint64_t size() const override { return size_; }
  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override;
  void stream(const Sink& sink) const override;

  // Takes the content's SHA-256. From then on stream() throws if it sees anything else.
  Sha256Digest pin();

 private:
  void check_size_and_name() const;

  std::string path_;
  File file_;
  bool spooled_ = false;
  std::uint64_t size_ = 0;
  std::optional<Sha256Digest> pinned_;
};

// The whole of a file of at most `limit` bytes. Throws Error.
Bytes read_file(const std::string& path, const std::string& role, std::size_t limit);

// The first `limit` bytes of a file, with no copy left behind in memory. Throws Error.
Secret read_secret_file(const std::string& path, const std::string& role, std::size_t limit);

inline constexpr std::size_t max_key_file = 1 << 20;

}  // namespace hbsign::app
