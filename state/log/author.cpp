#include "state/log/author.hpp"

#include <nlohmann/json.hpp>

#include "core/support/error.hpp"
#include "core/support/json.hpp"
#include "core/support/printable.hpp"

namespace hbsign::state {

Author::Author(std::string evidence, const std::string& note) : evidence_{std::move(evidence)} {
  constexpr std::size_t longest = 1000;
  if (note.empty()) return;
  if (note.size() > longest || valid_utf8(note) != note) {
    throw Error{Failure::usage,
                note.size() > longest ? "the note is too long" : "the note is not UTF-8",
                "give up to " + std::to_string(longest) +
                    " bytes of UTF-8 text, and refer to a document for more"};
  }
  Json with_note = Json::parse(evidence_);
  with_note["note"] = note;
  evidence_ = json_line(with_note);
}

}  // namespace hbsign::state
