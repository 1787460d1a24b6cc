// A served key's session, and the gathering of the custodians who open it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>

#include "app/server/http/exchange.hpp"
#include "app/server/identity/caller.hpp"
#include "state/library.hpp"

namespace hbsign::app::server {

// Lets the tries of one lane go one at a time, in the order in which they came. So waiting out a
// wrong one slows whoever guesses, however many connections they open, and no other lane.
class Lanes {
 public:
  // Runs `work` at its turn. Throws Error if the try is `abandoned` before that.
  void in_turn(const std::string& lane, const std::function<bool()>& abandoned,
               const std::function<void()>& work);

 private:
  std::mutex mutex_;
  std::condition_variable moved_;
  std::list<std::string> tries_;  // The lane of each, oldest first.
};

// Any number of threads may share one. What custodians bring stays in its memory alone.
class Unlocking {
 public:
  explicit Unlocking(state::Key key) : key_{std::move(key)} {}

  void open(state::Session session);
  bool is_open() const;

  // Whether the key waits for its custodians.
  bool is_locked() const { return key_.info().custody.quorum > 0 && !is_open(); }

  void require_unlocked() const;          // Throws HttpError.
  const state::Session& session() const;  // Likewise.

  Json progress();  // Who may come, with the settings for their scrypt, and who has.

  // Takes the key that one custodian has made of their passphrase, from the request's body, and
  // their name from its query. With the last of a quorum it opens the session. Throws Error, and
  // for a wrong key only after a pause.
  void admit(Exchange& exchange, const Caller& caller, const std::string& query,
             const Hooks& hooks);

 private:
  struct Present {
    state::PassphraseKey key;
    std::string evidence;  // Of the caller who brought it.
    std::chrono::steady_clock::time_point since;
  };

  void refresh();
  void open_if_quorate(const Hooks& hooks);

  const state::Key key_;
  Lanes lanes_;

  std::mutex gathering_;  // For the next two. It is held while the store is asked.
  state::Custody custody_;
  std::vector<Present> present_;

  mutable std::mutex mutex_;
  std::optional<state::Session> session_;  // Once set, it never changes.
};

}  // namespace hbsign::app::server
