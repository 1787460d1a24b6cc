#include "state/log/author.hpp"

#include <nlohmann/json.hpp>

#include "core/support/error.hpp"
#include "core/support/printable.hpp"
#include "state/secret/mac_key.hpp"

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
  *this = with("note", note);
}

Author Author::with(const std::string& name, const Json& value) const {
  Json evidence = Json::parse(evidence_);
  evidence[name] = value;
  Author more{*this};
  more.evidence_ = json_line(evidence);
  return more;
}

Author Author::holding(const MacKey& mac_key, const std::vector<std::string>& custodians) const {
  Author holder = custodians.empty() ? *this : with("custodians", custodians);
  holder.mac_key_ = std::make_shared<MacKey>(mac_key);
  return holder;
}

std::string Author::record_of(const std::string& change) const {
  return with("change", change).evidence_;
}

Json LogEntry::record() const { return detail.starts_with('{') ? object_or_null(detail) : Json(); }

std::string LogEntry::change() const {
  if (!detail.starts_with('{')) return detail;
  return text_at(object_or_null(detail), "change").value_or("");
}

}  // namespace hbsign::state
