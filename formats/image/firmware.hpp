// The input of an image: a raw binary or Intel HEX.
#pragma once

#include <optional>

#include "core/support/stream.hpp"

namespace hbsign::formats {

class Firmware {
 public:
  // Borrows `file`. Throws Error if it is something that no device would run, such as an ELF file.
  explicit Firmware(const Source& file);

  // The bytes that go into flash.
  const Source& binary() const { return decoded_ ? *decoded_ : file_; }

 private:
  const Source& file_;
  std::optional<MemorySource> decoded_;
};

}  // namespace hbsign::formats
