#include "state/witness/testimony.hpp"

#include <sstream>

#include "state/sql/encoding.hpp"

namespace hbsign::state {
namespace {

constexpr std::string_view magic = "hbsign-witness";
constexpr unsigned record_format = 1;

std::string with_checksum(const std::string& line, const std::string& name) {
  return line + " checksum " + to_hex(hash_cells("hbsign witness", {name, line}));
}

}  // namespace

Testimony testimony_of(const KeyRecord& key) {
  return {key.sequence, key.head, key.next_index, key.end_index, key.state};
}

std::string to_record(const Testimony& testimony, const std::string& name) {
  std::ostringstream line;
  line << magic << ' ' << record_format << " sequence " << testimony.sequence << " head "
       << to_hex(testimony.head) << " next " << testimony.next_index << " end "
       << testimony.end_index << " state " << name_of(testimony.state);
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
  if (format != record_format) {
    throw Error{Failure::unsafe, "the witness was written by a newer hbsign", "upgrade hbsign"};
  }
  testimony.head = from_hex(head).value_or(Bytes{});
  testimony.state = key_state_named(state).value_or(KeyState::frozen);
  return testimony;
}

}  // namespace hbsign::state
