// What a witness keeps of one range: its head, and its log entries. A `sign` entry is kept with its
// reservation, so that a store that is recovered can hand the signature out again.
#pragma once

#include <map>

#include "core/support/file.hpp"
#include "state/log/log_entry.hpp"
#include "state/store/reservation_record.hpp"
#include "state/witness/witness.hpp"

namespace hbsign::state {

// The record as it was last read or written. It is a value, and may be out of date.
class RangeRecord {
 public:
  RangeRecord() = default;
  RangeRecord(Witness& witness, std::string name);  // Reads it.

  const std::string& name() const { return name_; }
  bool exists() const { return record_.has_value(); }
  const std::optional<WitnessHead>& head() const { return head_; }  // Nothing if it is damaged.
  std::string placement() const { return record_ ? record_->placement : ""; }
  bool is_displaced() const;  // It is pinned, and does not lie where it was written.

  // These write a new head, and return false if anyone else has appended since.

  // `entries`, from pack_entries(), lead from the present head to the new one.
  bool go_on(Witness& witness, WitnessHead head, const Bytes& entries);

  // For a head that does not follow from the present one. Its log starts afresh, and empty.
  bool start_over(Witness& witness, WitnessHead head);

  // Copies from the store whatever entries the witness lacks below its head. It stops if anyone
  // else appends, who will then go on with it.
  void fill_log(Witness& witness, Database& store, const KeyRecord& key);

 private:
  bool append(Witness& witness, WitnessHead head, Bytes entries);

  std::string name_;
  std::optional<Record> record_;
  std::optional<WitnessHead> head_;
};

using RowsByIndex = std::map<std::uint64_t, ReservationRecord>;

// A signature's entry goes with its reservation, from `at_hand` or else from the store.
Bytes pack_entries(Database& store, const KeyInfo& key, std::span<const LogEntry> entries,
                   const RowsByIndex& at_hand = {});

using VisitWitnessed =
    std::function<void(const LogEntry&, const std::optional<ReservationRecord>&)>;

// Visits a record's whole log as it arrives, oldest first and in constant memory. Throws Error
// (unsafe) unless the entries lead from the range's start to the record's head, so nothing is
// vouched for until it returns. `copy` gets the log's bytes.
void read_witnessed_log(Witness& witness, const RangeRecord& record, const VisitWitnessed& visit,
                        const Sink& copy = {});

// The same log, fetched once into a temporary file, and checked before anyone reads it.
class WitnessedLog {
 public:
  WitnessedLog(Witness& witness, const RangeRecord& record);

  void read(const VisitWitnessed& visit) const;
  const Bytes& head() const { return head_; }

 private:
  std::string witness_;
  Bytes head_;
  File copy_;
};

// The name of the note that says that some range of this key is, or was, in a store.
inline std::string key_note_name(const std::string& fingerprint) { return "key-" + fingerprint; }

// Whether `witness` has heard of the key otherwise than by this range's record. A recovery after
// the loss of a witness brings back a record and no note, so both count.
bool knows_other_range(Witness& witness, const KeyInfo& key);

}  // namespace hbsign::state
