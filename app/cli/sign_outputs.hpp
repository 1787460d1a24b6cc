// The files that one signature goes to.
#pragma once

#include "app/cli/output.hpp"
#include "state/library.hpp"

namespace hbsign::app {

// What a signature makes, for one who does not have the signature.
struct OutputHashes {
  Bytes output;
  Bytes message;  // Empty unless it was tuned.
};
OutputHashes hashes_of(const state::Signed& made);

class SignOutputs {
 public:
  // For the file `path` of `request`. Throws Error if they cannot be written.
  SignOutputs(const Arguments& arguments, const state::Request& request, const std::string& path);

  const std::vector<Output>& files() const { return files_; }      // The signature's is last.
  const std::string& signed_file() const { return signed_file_; }  // What `verify` is given.

  // The bytes of files()[file]. The result borrows `made`.
  Output::Writer writer(std::size_t file, const state::Signed& made) const;

  // Whether files()[file] is already what that signature makes of it.
  bool holds(std::size_t file, const OutputHashes& hashes) const;

 private:
  std::vector<Output> files_;
  std::string signed_file_;
};

}  // namespace hbsign::app
