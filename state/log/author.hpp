// Who is behind a change to a key, for its entry in the log.
#pragma once

#include <string>

namespace hbsign::state {

class Author {
 public:
  Author() = default;

  // `evidence` is a JSON object, whose member "by" names them. Throws Error for a note that is
  // too long or is not UTF-8.
  explicit Author(std::string evidence, const std::string& note = {});

  const std::string& evidence() const { return evidence_; }  // With the note.

 private:
  std::string evidence_ = "{}";
};

}  // namespace hbsign::state
