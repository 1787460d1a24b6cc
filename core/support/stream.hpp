// Content that may be too large to hold in memory.
#pragma once

#include <functional>
#include <utility>

#include "core/support/bytes.hpp"
#include "core/support/error.hpp"

namespace hbsign {

// Takes consecutive pieces of a byte string.
using Sink = std::function<void(ByteView)>;

// Passes the same bytes to its argument each time, or throws Error.
using Stream = std::function<void(const Sink&)>;

// A byte string of known size that can be read more than once.
class Source {
 public:
  virtual ~Source() = default;

  virtual std::uint64_t size() const = 0;

  // Fills all of `out` from `offset`, or throws Error. The range must lie within size().
  virtual void read(std::uint64_t offset, std::span<std::uint8_t> out) const = 0;

  // Passes the whole content to `sink`, in constant memory. A source that is being signed throws
  // Error at the end if these were not the bytes it first saw, so sign only what came this way.
  virtual void stream(const Sink& sink) const;
};

class MemorySource final : public Source {
 public:
  explicit MemorySource(Bytes bytes) : bytes_{std::move(bytes)} {}

  std::uint64_t size() const override { return bytes_.size(); }
  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override;

 private:
  Bytes bytes_;
};

inline Error changed_while_read(const std::string& name) {
  return {Failure::retry, in_quotes(name) + " changed while it was being read",
          "wait until nothing writes to it, then try again"};
}

// The whole content. The caller has checked size() against its own limit.
Bytes read_all(const Source& source);

// As much of the first `size` bytes as there is.
Bytes read_start(const Source& source, std::size_t size);

Stream stream_of(const Source& source);  // Borrows it.
Stream stream_of(Bytes bytes);

}  // namespace hbsign
