// The content of one call, in a temporary file that has no name.
#pragma once

#include <memory>

#include "core/support/file.hpp"
#include "core/support/stream.hpp"

namespace hbsign::app::server {

class Spool {
 public:
  // Throws Error, as add() does. All work on a call reads its content, so a read throws once
  // `abandoned` holds.
  explicit Spool(std::function<bool()> abandoned);
  Spool(const Spool&) = delete;
  ~Spool();

  void add(ByteView bytes);
  std::uint64_t size() const { return size_; }

  // It borrows the spool.
  std::shared_ptr<const Source> part(std::uint64_t offset, std::uint64_t size) const;

 private:
  class Part;

  std::function<bool()> abandoned_;
  File file_;
  std::uint64_t size_ = 0;
};

}  // namespace hbsign::app::server
