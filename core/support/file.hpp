// POSIX files, with the calls that make a write survive a power cut.
#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include "core/support/bytes.hpp"

namespace hbsign {

// Owns a descriptor. Failed calls throw std::system_error, for the caller to explain.
class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_{descriptor} {}
  File(File&& other) noexcept : descriptor_{std::exchange(other.descriptor_, -1)} {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  static File open(const std::filesystem::path& path, int flags, unsigned mode = 0600);

  static File temporary();  // In $TMPDIR, and with no name.

  int descriptor() const { return descriptor_; }

  // One read from the current position. Returns 0 at the end.
  std::size_t read_some(std::span<std::uint8_t> out) const;

  // Fills `out` from `offset`, or as much of it as the file holds, and returns the count.
  std::size_t read_at(std::uint64_t offset, std::span<std::uint8_t> out) const;

  void write(ByteView bytes) const;
  void write_at(std::uint64_t offset, ByteView bytes) const;
  void sync() const;
  void start_sync() const;  // Only a hint: it waits for nothing, and leaves errors for sync().

 private:
  int descriptor_ = -1;
};

// Returns `result`, or throws std::system_error with errno if it is negative.
long check_system_call(long result);

// The directory that holds `path`; "." for a bare name.
std::filesystem::path directory_of(const std::filesystem::path& path);

// Makes the names in a directory durable.
void sync_directory(const std::filesystem::path& directory);

// Creates a directory and its missing parents, durably and for the owner alone.
void make_private_directories(const std::filesystem::path& directory);

}  // namespace hbsign
