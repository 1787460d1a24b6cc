#include "state/witness/range_record.hpp"

#include <algorithm>

#include "state/log/log.hpp"
#include "state/store/sql/encoding.hpp"
#include "state/store/sql/file_system.hpp"
#include "state/witness/head.hpp"
#include "state/witness/placement.hpp"

namespace hbsign::state {
namespace {

// The log is a run of frames, each a length and then the cells of an entry and its reservation.
constexpr std::size_t frame_length_size = 4;
constexpr std::size_t max_frame = 64 << 20;

bool is_signature_of(const LogEntry& entry, const ReservationRecord& record) {
  return record.index == entry.index && to_bytes(sha256(record.signature)) == entry.evidence;
}

// A row that is damaged must not stop the key, so its entry goes without.
Bytes reservation_for(Database& store, const KeyInfo& key, const LogEntry& entry,
                      const RowsByIndex& at_hand) try {
  if (entry.event != event::sign) return {};
  const auto record = at_hand.contains(entry.index) ? at_hand.at(entry.index)
                                                    : find_reservation(store, key, entry.index);
  const Bytes row =
      record && is_signature_of(entry, *record) ? encode_reservation(*record) : Bytes{};
  return row.size() <= max_entry_size ? row : Bytes{};
} catch (const Error& error) {
  if (error.failure() != Failure::unsafe) throw;
  return {};
}

Error broken_log(const std::string& witness, const std::string& where) {
  return {Failure::unsafe,
          "the log in " + witness + " is damaged " + where + ": a part was deleted or changed",
          "find out who can write there; \"hbsign key witness\" gives a new witness the whole log "
          "from the current store"};
}

// Returns false unless the frame holds an entry, and either no reservation or that entry's own.
bool unpack_frame(ByteView frame, const VisitWitnessed& visit) {
  const Cells cells = decode(frame).value_or(Cells{});
  const std::optional<LogEntry> entry = entry_of(cells);
  const Bytes* const kept = entry ? std::get_if<Bytes>(&cells.back()) : nullptr;
  if (!entry || kept == nullptr) return false;
  const std::optional<ReservationRecord> reservation = decode_reservation(*kept);
  if (!kept->empty() && !(reservation && is_signature_of(*entry, *reservation))) return false;
  visit(*entry, reservation);
  return true;
}

// Returns the length of `log`, whose pieces may end anywhere in a frame.
std::uint64_t unpack_entries(const std::string& witness, const Stream& log,
                             const VisitWitnessed& visit) {
  std::uint64_t at = 0;
  Bytes waiting;  // What has arrived from there on.
  const auto fault = [&] { return broken_log(witness, "at byte " + std::to_string(at)); };
  log([&](ByteView piece) {
    append(waiting, piece);
    ByteView rest = waiting;
    while (rest.size() >= frame_length_size) {
      const std::uint64_t size = read_big_endian(rest.first(frame_length_size));
      if (size > max_frame) throw fault();
      if (rest.size() < frame_length_size + size) break;
      if (size > 0 && !unpack_frame(rest.subspan(frame_length_size, size), visit)) throw fault();
      rest = rest.subspan(frame_length_size + size);
      at += frame_length_size + size;
    }
    waiting.erase(waiting.begin(), waiting.end() - std::ssize(rest));
  });
  if (waiting.size() >= frame_length_size) throw fault();
  return at + waiting.size();
}

}  // namespace

RangeRecord::RangeRecord(Witness& witness, std::string name)
    : name_{std::move(name)},
      record_{witness.read(name_)},
      head_{record_ ? from_line(record_->line, name_) : std::nullopt} {}

bool RangeRecord::is_displaced() const {
  return head_ && !head_->placement.empty() &&
         shift_between(head_->placement, placement()) != Shift::none;
}

bool RangeRecord::append(Witness& witness, WitnessHead head, Bytes entries) {
  if (entries.empty()) entries.resize(frame_length_size);  // Each addition needs its own offset.
  const std::uint64_t offset = head_ ? head_->log_end : 0;
  head.log_end = offset + entries.size();
  const auto line = [&](const std::string& placement) {
    head.placement = placement;
    return to_line(head, name_);
  };
  if (!witness.append(name_, record_, {line, offset, entries})) return false;
  record_ = Record{to_line(head, name_), head.placement};
  head_ = std::move(head);
  return true;
}

bool RangeRecord::go_on(Witness& witness, WitnessHead head, const Bytes& entries) {
  const WitnessHead& present = head_.value();
  head.log_start = present.log_start;
  head.logged = present.has_whole_log() ? head.sequence : present.logged;
  return append(witness, std::move(head), present.has_whole_log() ? entries : Bytes{});
}

bool RangeRecord::start_over(Witness& witness, WitnessHead head) {
  head.log_start = head_ ? head_->log_end : 0;
  head.logged = 0;
  return append(witness, std::move(head), {});
}

void RangeRecord::fill_log(Witness& witness, Database& store, const KeyRecord& key) {
  constexpr std::size_t entries_an_addition = 500;
  while (!head_.value().has_whole_log()) {
    WitnessHead head = head_.value();
    std::vector<LogEntry> page;
    read_entries(store, key, head.logged, [&](const LogEntry& entry) {
      if (entry.sequence > head.sequence) return false;
      page.push_back(entry);
      return page.size() < entries_an_addition;
    });
    if (page.empty()) return;  // The store has lost them, as an audit will say.
    head.logged = page.back().sequence;
    if (!append(witness, std::move(head), pack_entries(store, key, page))) return;
  }
}

Bytes pack_entries(Database& store, const KeyInfo& key, std::span<const LogEntry> entries,
                   const RowsByIndex& at_hand) {
  Bytes frames;
  for (const LogEntry& entry : entries) {
    Cells cells = cells_of(entry);
    cells.emplace_back(reservation_for(store, key, entry, at_hand));
    const Bytes frame = encode(cells);
    append_big_endian(frames, frame.size(), frame_length_size);
    append(frames, frame);
  }
  return frames;
}

void read_witnessed_log(Witness& witness, const RangeRecord& record, const VisitWitnessed& visit,
                        const Sink& copy) {
  const WitnessHead& head = record.head().value();
  const std::string what = witness.facts().description;
  const Stream log = [&](const Sink& sink) {
    witness.read_log(record.name(), head.log_start, head.log_end, [&](ByteView piece) {
      if (copy) copy(piece);
      sink(piece);
    });
  };
  Bytes hash = log_start(record.name());
  std::uint64_t last = 0;
  const auto fault = [&] { return broken_log(what, "after entry " + std::to_string(last)); };
  const std::uint64_t fetched =
      unpack_entries(what, log, [&](const LogEntry& entry, const auto& reservation) {
        if (entry.previous != hash) throw fault();
        hash = entry.hash();
        last = entry.sequence;
        visit(entry, reservation);
      });
  if (hash != head.head || fetched != head.log_end - head.log_start) throw fault();
}

WitnessedLog::WitnessedLog(Witness& witness, const RangeRecord& record)
    : witness_{witness.facts().description}, head_{record.head().value().head} {
  const std::string what = "a temporary file for the witness's log";
  copy_ = explaining_failures(what, File::temporary);
  read_witnessed_log(
      witness, record, [](const LogEntry&, const auto&) {},
      [&](ByteView piece) { explaining_failures(what, [&] { copy_.write(piece); }); });
}

void WitnessedLog::read(const VisitWitnessed& visit) const {
  const Stream log = [&](const Sink& sink) {
    Bytes buffer(1 << 16);
    for (std::uint64_t at = 0, size = 0; (size = copy_.read_at(at, buffer)) > 0; at += size)
      sink(ByteView{buffer}.first(size));
  };
  unpack_entries(witness_, log, visit);
}

bool knows_other_range(Witness& witness, const KeyInfo& key) {
  // The records that are usually there come first: a listing can miss one that is being replaced.
  const std::string prefix = key.fingerprint() + "-";
  const auto is_other = [&](const std::string& name) { return name != key.witness_name(); };
  return witness.read(key_note_name(key.fingerprint())) ||
         (key.range_id != origin_range && witness.read(prefix + std::string{origin_range})) ||
         std::ranges::any_of(witness.list(prefix), is_other);
}

}  // namespace hbsign::state
