#include "state/witness/testimony.hpp"

#include <sstream>
#include <tuple>

#include "state/sql/encoding.hpp"

namespace hbsign::state {
namespace {

constexpr std::string_view magic = "hbsign-witness";

std::string with_checksum(const std::string& line, const std::string& name) {
  return line + " checksum " + to_hex(hash_cells("hbsign witness", {name, line}));
}

}  // namespace

Testimony testimony_of(const KeyRecord& key) {
  return {key.sequence, key.head, key.next_index, key.end_index, key.state, key.reuse};
}

// A record that has neither pin nor mark keeps format 1.
std::string to_record(const Testimony& testimony, const std::string& name) {
  std::ostringstream line;
  const bool plain = testimony.placement.empty() && testimony.reuse == Reuse::none;
  line << magic << ' ' << (plain ? 1 : 2) << " sequence " << testimony.sequence << " head "
       << to_hex(testimony.head) << " next " << testimony.next_index << " end "
       << testimony.end_index << " state " << state_word(testimony.state, testimony.reuse);
  if (!plain) line << " place " << (testimony.placement.empty() ? "-" : testimony.placement);
  return with_checksum(line.str(), name);
}

std::optional<Testimony> from_record(const std::string& record, const std::string& name) {
  const std::string content = record.substr(0, record.rfind(" checksum "));
  if (record != with_checksum(content, name)) return std::nullopt;

  std::istringstream line{content};
  std::string label;
  std::string head;
  std::string state;
  unsigned format = 0;
  Testimony testimony{};
  line >> label >> format >> label >> testimony.sequence >> label >> head >> label >>
      testimony.next_index >> label >> testimony.end_index >> label >> state;
  if (format == 2) line >> label >> testimony.placement;
  if (format != 1 && (format != 2 || !line)) {
    throw Error{Failure::unsafe, "the witness was written by a newer hbsign", "upgrade hbsign"};
  }
  testimony.head = from_hex(head).value_or(Bytes{});
  std::tie(testimony.state, testimony.reuse) = read_state_word(state);
  if (testimony.placement == "-") testimony.placement.clear();
  return testimony;
}

bool knows_other_range(Witness& witness, const KeyInfo& key) {
  const auto has = [&](const std::string& name) {
    return witness.lock(name, IfMissing::fail)->read().has_value();
  };
  // The records that are usually there come first: a listing can miss one that is being replaced.
  const std::string prefix = key.fingerprint() + "-";
  return has(bundle_mark_name(key)) ||
         (key.range_id != origin_range && has(prefix + std::string{origin_range})) ||
         witness.has_other(prefix, key.witness_name());
}

}  // namespace hbsign::state
