#include "state/witness/store_record.hpp"

#include <algorithm>

#include "core/support/secret.hpp"
#include "state/witness/placement.hpp"
#include "state/witness/range_record.hpp"

namespace hbsign::state {
namespace {

// Placements that no record has.
constexpr const char* nowhere = "restored";
constexpr const char* other_witness = "elsewhere";

}  // namespace

StoreRecord::StoreRecord(Witness& witness, const std::string& store_id)
    : witness_{witness}, name_{"store-" + store_id}, record_{witness.read(name_)} {}

std::string StoreRecord::word_after(const std::string& label) const {
  const std::size_t at = record_ ? record_->line.find(' ' + label + ' ') : label.npos;
  if (!record_ || at == label.npos) return {};
  const std::string rest = record_->line.substr(at + label.size() + 2);
  return rest.substr(0, rest.find(' '));
}

StoreRecord::Trust StoreRecord::trust() const {
  if (!record_) return Trust::none;
  const std::string place = word_after("place");
  if (place == other_witness) return Trust::elsewhere;
  if (place == nowhere || !record_->line.starts_with("hbsign-store ")) return Trust::lost;
  return place.empty() || shift_between(place, record_->placement) == Shift::none
             ? Trust::whole
             : Trust::displaced;
}

void StoreRecord::try_to_write(const std::optional<std::string>& place) {
  const std::uint64_t turn = std::strtoull(word_after("turn").c_str(), nullptr, 10);
  const auto line = [&](const std::string& placement) {
    const std::string words = place.value_or(placement);
    return "hbsign-store 1 turn " + std::to_string(turn + 1) + (words.empty() ? "" : " place ") +
           words;
  };
  witness_.append(name_, record_, {line, turn});
  record_ = witness_.read(name_);
}

// Whoever wins a race with this call has written a record that is as new.
void StoreRecord::change(std::initializer_list<Trust> from, Trust to) {
  constexpr int most_tries = 100;
  for (int tries = 0; std::ranges::count(from, trust()) > 0; ++tries) {
    if (tries == most_tries)
      throw Error{Failure::retry, "the witness's record of the store keeps changing", "try again"};
    try_to_write(to == Trust::lost ? std::optional<std::string>{nowhere} : std::nullopt);
    if (trust() == to) return;
  }
}

void StoreRecord::pin() {
  if (record_ && !record_->placement.empty() && word_after("place").empty())
    change({Trust::whole}, Trust::whole);
}

// As for a range, the new record waits with a token, this one closes on that token, and only then
// does the new one open. So of two moves at once, to whatever witnesses, one takes effect.
void StoreRecord::hand_over(StoreRecord other) {
  const std::string awaits = std::string{other_witness} + " awaits ";
  const std::string went_to = std::string{other_witness} + " to ";
  while (trust() == Trust::whole && other.trust() != Trust::whole) {
    if (const std::string token = other.word_after("awaits"); token.empty()) {
      other.try_to_write(awaits + to_hex(random_bytes(16)));
    } else {
      try_to_write(went_to + token);
    }
  }
  if (word_after("to").empty() || word_after("to") != other.word_after("awaits")) return;

  const std::string origin = "-" + std::string{origin_range};
  for (const std::string& name : witness_.list("")) {
    if (name.starts_with(import_note_name("")) || name.starts_with(key_note_name(""))) {
      if (const auto note = witness_.read(name)) leave_note(other.witness_, name, note->line);
    } else if (name.ends_with(origin) && !other.witness_.read(name)) {
      // It may have been taken over from another signer, whose file must not come in again.
      leave_note(other.witness_, key_note_name(name.substr(0, name.size() - origin.size())),
                 "hbsign-key 1");
    }
  }
  other.try_to_write(std::nullopt);
}

}  // namespace hbsign::state
