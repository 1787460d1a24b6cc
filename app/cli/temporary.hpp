// A file that has no name until it is whole, so that not even a kill leaves it behind. On a file
// system that has no such files, as FAT has not, it is called TARGET.partial or has a hidden name.
#pragma once

#include "core/support/file.hpp"

namespace hbsign::app {

// Failed calls throw std::system_error.
class Temporary {
 public:
  Temporary(std::filesystem::path target, bool is_secret);
  Temporary(const Temporary&) = delete;
  ~Temporary();

  const File& file() const { return file_; }

  void replace_target();
  bool become_target() const;  // Returns false if the target exists.

 private:
  int link_as(const std::filesystem::path& name) const;
  int rename_unless_taken() const;

  std::filesystem::path target_;
  bool is_secret_;
  std::filesystem::path name_;
  File file_;
  std::filesystem::path handle_;
  bool has_name_ = false;
};

}  // namespace hbsign::app
