// All the files that one signing call writes, checked together before an index is spent.
#pragma once

#include <set>

#include "app/cli/output.hpp"

namespace hbsign::app {

Option output_dir_option();

// Every call throws Error.
class OutputFiles {
 public:
  // It borrows `arguments`, and makes the folder of --output-dir if that is missing.
  OutputFiles(const Arguments& arguments, const std::vector<std::string>& inputs);
  OutputFiles(const OutputFiles&) = delete;
  ~OutputFiles();  // Removes what folders it made, if nothing was written there.

  // Where a file goes that would by default have this path: there, or in --output-dir.
  std::string placed(const std::string& path) const;

  // Refuses one that cannot be written, or that is also an input or another output.
  Output claim(const std::string& path, Content content);

  // Whether a file was there when it was claimed. That comes before any look at the store, since a
  // try beside this one records before it writes.
  bool any_in_the_way() const { return !in_the_way_.empty(); }
  void refuse_stranger(const Output& output,
                       const Bytes& sha256) const;  // Unless it has this hash.

 private:
  const Arguments& arguments_;
  std::optional<std::filesystem::path> folder_;
  std::vector<std::filesystem::path> made_;  // Innermost first.
  std::set<std::filesystem::path> taken_;
  std::set<std::string> in_the_way_;
};

}  // namespace hbsign::app
