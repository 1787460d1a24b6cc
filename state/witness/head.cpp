#include "state/witness/head.hpp"

#include <sstream>
#include <tuple>

#include "state/secret/seal.hpp"
#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

constexpr unsigned line_format = 3;

std::string with_checksum(const std::string& words, const std::string& name) {
  return words + " checksum " + to_hex(hash_cells("hbsign witness", {name, words}));
}

}  // namespace

WitnessHead head_of(const KeyRecord& key) {
  WitnessHead head{key.sequence, key.head, key.next_index, key.end_index, key.state, key.reuse};
  head.seal = digest_of_seal(key.sealed_seed);
  return head;
}

std::string to_line(const WitnessHead& head, const std::string& name) {
  std::ostringstream words;
  words << "hbsign-witness " << line_format << " sequence " << head.sequence << " head "
        << to_hex(head.head) << " next " << head.next_index << " end " << head.end_index
        << " state " << state_word(head.state, head.reuse) << " place "
        << (head.placement.empty() ? "-" : head.placement) << " left " << head.left << " log "
        << head.log_start << ' ' << head.log_end << ' ' << head.logged << " seal "
        << (head.seal.empty() ? "-" : to_hex(head.seal));
  return with_checksum(words.str(), name);
}

std::optional<WitnessHead> from_line(const std::string& line, const std::string& name) {
  const std::string content = line.substr(0, line.rfind(" checksum "));
  if (line != with_checksum(content, name)) return std::nullopt;

  std::istringstream words{content};
  std::string label;
  std::string hash;
  std::string state;
  std::string seal;
  unsigned format = 0;
  WitnessHead head{};
  words >> label >> format >> label >> head.sequence >> label >> hash >> label >> head.next_index >>
      label >> head.end_index >> label >> state;
  if (format >= 2) words >> label >> head.placement;
  if (format >= 3)
    words >> label >> head.left >> label >> head.log_start >> head.log_end >> head.logged >>
        label >> seal;
  if (format == 0 || format > line_format || !words) {
    throw Error{Failure::unsafe, "the witness was written by a newer hbsign", "upgrade hbsign"};
  }
  head.head = from_hex(hash).value_or(Bytes{});
  head.seal = from_hex(seal).value_or(Bytes{});
  if (head.head.empty()) return std::nullopt;
  std::tie(head.state, head.reuse) = read_state_word(state);
  if (head.placement == "-") head.placement.clear();
  return head;
}

}  // namespace hbsign::state
