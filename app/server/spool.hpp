// The content of one call, in memory while it is short and then in a temporary file with no name.
#pragma once

#include <memory>
#include <optional>

#include "core/support/file.hpp"
#include "core/support/stream.hpp"

namespace hbsign::app::server {

class Spool {
 public:
  // All work on a call reads its content, so a read throws once `abandoned` holds.
  explicit Spool(std::function<bool()> abandoned) : abandoned_{std::move(abandoned)} {}
  Spool(const Spool&) = delete;
  ~Spool();

  void add(ByteView bytes);  // Throws Error.
  std::uint64_t size() const { return size_; }

  // It borrows the spool.
  std::shared_ptr<const Source> part(std::uint64_t offset, std::uint64_t size) const;

 private:
  class Part;

  std::function<bool()> abandoned_;
  Bytes memory_;
  std::optional<File> file_;
  std::uint64_t size_ = 0;
};

}  // namespace hbsign::app::server
