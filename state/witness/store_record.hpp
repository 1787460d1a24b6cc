// What a witness keeps of a store itself: whether it may import. It may while this witness is sure
// to have noted every import of every copy, so a witness that was restored or moved says no.
#pragma once

#include "state/witness/witness.hpp"

namespace hbsign::state {

class StoreRecord {
 public:
  StoreRecord(Witness& witness, const std::string& store_id);

  enum class Trust {
    none,       // The witness does not know the store.
    whole,      // The record lies where it was written.
    displaced,  // It was moved or restored, and nobody has yet said which.
    lost,       // Each import needs the operator's word.
    elsewhere   // The store imports at another witness, whatever the operator says.
  };
  Trust trust() const;

  // Replaces the record if its trust is one of `from`. `to` is whole or lost.
  void change(std::initializer_list<Trust> from, Trust to);

  void pin();  // If an earlier release left it unpinned.

  std::string import_note_name(const std::string& range_id) const {
    return name_ + "-import-" + range_id;
  }

  // Makes `other` the one witness at which the store may import, if this one was. If it is cut
  // short, neither is, and the same call finishes it.
  void hand_over(StoreRecord other);

 private:
  std::string word_after(const std::string& label) const;

  // Writes unless someone else has, and reads the record again. With no `place` it is pinned.
  void try_to_write(const std::optional<std::string>& place);

  Witness& witness_;
  std::string name_;
  std::optional<Record> record_;
};

}  // namespace hbsign::state
