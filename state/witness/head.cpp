#include "state/witness/head.hpp"

#include <sstream>
#include <tuple>

#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

constexpr std::string_view magic = "hbsign-witness";

std::string with_checksum(const std::string& line, const std::string& name) {
  return line + " checksum " + to_hex(hash_cells("hbsign witness", {name, line}));
}

}  // namespace

WitnessHead head_of(const KeyRecord& key) {
  return {key.sequence, key.head, key.next_index, key.end_index, key.state, key.reuse};
}

// A record that has neither pin nor mark keeps format 1.
std::string to_record(const WitnessHead& witness_head, const std::string& name) {
  std::ostringstream line;
  const bool plain = witness_head.placement.empty() && witness_head.reuse == Reuse::none;
  line << magic << ' ' << (plain ? 1 : 2) << " sequence " << witness_head.sequence << " head "
       << to_hex(witness_head.head) << " next " << witness_head.next_index << " end "
       << witness_head.end_index << " state " << state_word(witness_head.state, witness_head.reuse);
  if (!plain) line << " place " << (witness_head.placement.empty() ? "-" : witness_head.placement);
  return with_checksum(line.str(), name);
}

std::optional<WitnessHead> from_record(const std::string& record, const std::string& name) {
  const std::string content = record.substr(0, record.rfind(" checksum "));
  if (record != with_checksum(content, name)) return std::nullopt;

  std::istringstream line{content};
  std::string label;
  std::string head;
  std::string state;
  unsigned format = 0;
  WitnessHead witness_head{};
  line >> label >> format >> label >> witness_head.sequence >> label >> head >> label >>
      witness_head.next_index >> label >> witness_head.end_index >> label >> state;
  if (format == 2) line >> label >> witness_head.placement;
  if (format != 1 && (format != 2 || !line)) {
    throw Error{Failure::unsafe, "the witness was written by a newer hbsign", "upgrade hbsign"};
  }
  witness_head.head = from_hex(head).value_or(Bytes{});
  std::tie(witness_head.state, witness_head.reuse) = read_state_word(state);
  if (witness_head.placement == "-") witness_head.placement.clear();
  return witness_head;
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
