// Threads that want to change one key at the same time share a KeyChange, and so one commit of the
// store and one append to the witness.
//
// Their steps wait in a queue. The first leads: it begins the change, runs each step in turn on its
// own thread, and commits once the queue is empty or the change is full. The rest form the next
// one. No step returns before the witness has it, so each keeps the promises of a change of its
// own.
#pragma once

#include <deque>

#include "state/protocol/key_change.hpp"

namespace hbsign::state {

class SharedChanges {
 public:
  SharedChanges(ConnectionPool& pool, KeyInfo key) : pool_{pool}, key_{std::move(key)} {}

  // Throws what `work` throws, which undoes that work and no other, or why the commit failed.
  // `intent` is `change` or `next_step`.
  void make(Intent intent, const std::function<void(KeyChange&)>& work);

  // For as long as anyone holds this, the changes keep their last entries in it.
  std::shared_ptr<LogTail> tail();

 private:
  struct Step;
  void lead(Step& own, bool follows_commit);
  Step* next_step(const KeyChange& change);
  bool has_fresh_reading() const;

  ConnectionPool& pool_;
  const KeyInfo key_;

  std::mutex mutex_;
  std::deque<Step*> waiting_;
  bool has_leader_ = false;
  std::weak_ptr<LogTail> tail_;

  std::chrono::steady_clock::time_point witness_read_;  // For the leader alone.
};

}  // namespace hbsign::state
