// An entry of a key's log. Each is chained to the one before by SHA-256.
#pragma once

#include <array>

#include "core/support/bytes.hpp"
#include "core/support/json.hpp"

namespace hbsign::state {

// Stored and printed as they stand here.
namespace event {
inline constexpr const char* keygen = "keygen";    // The range starts here.
inline constexpr const char* imported = "import";  // Likewise.
inline constexpr const char* reserve = "reserve";  // Evidence: the request's fingerprint.
inline constexpr const char* bind = "bind";        // Evidence: the tuned digest.
inline constexpr const char* sign = "sign";        // Evidence: the signature's SHA-256.
inline constexpr const char* skip = "skip";
inline constexpr const char* split = "split";
inline constexpr const char* recover = "recover";  // Evidence: the witness's head before.
inline constexpr const char* passwd = "passwd";
inline constexpr const char* custodians = "custodians";
inline constexpr const char* freeze = "freeze";
inline constexpr const char* retire = "retire";
inline constexpr const char* pin = "pin";
inline constexpr const char* witness = "witness";  // Evidence: the token in the new witness.
inline constexpr const char* resync = "resync";    // The witness caught up after a crash.

inline constexpr const char* unlock = "unlock";  // Custodians opened the key for a service.

// Those of a key in an HSM. Evidence: the request's fingerprint.
inline constexpr const char* intent = "intent";  // The token is about to be asked for a signature.
inline constexpr const char* fail = "fail";      // An intent has given no signature.

// Those of the service. Evidence: the request's fingerprint.
inline constexpr const char* request = "request";  // One file of a request that needs approval.
inline constexpr const char* approve = "approve";
inline constexpr const char* reject = "reject";
inline constexpr const char* admit =
    "admit";  // A grant is charged for the reservations that follow.

inline constexpr std::array all{
    keygen, imported, reserve, bind,   sign,  skip,       split,  recover, passwd,  freeze, retire,
    resync, request,  approve, reject, admit, custodians, unlock, pin,     witness, intent, fail};
}  // namespace event

// The change() of a `recover` entry. After the first three, the log is known to lack nothing.
namespace recovered {
inline constexpr const char* in_step = "in step with the witness";
inline constexpr const char* after_move = "after a move";
inline constexpr const char* from_log = "from the witness's log";
inline constexpr const char* from_other_log = "from the witness's log, which lacked entries";
inline constexpr const char* by_head = "checked against the witness";
inline constexpr const char* unwitnessed = "without a witness";
}  // namespace recovered

// Far above any that hbsign writes. A witness takes none that it could not give back.
inline constexpr std::size_t max_entry_size = 30 << 20;

struct LogEntry {
  std::string event;
  std::uint64_t index = 0;  // It concerns `count` indices from this one; `count` may be 0.
  std::uint64_t count = 0;
  std::string file = {};
  Bytes sha256 = {};  // Of the file's content.
  std::string request_id = {};
  std::string detail = {};
  Bytes evidence = {};

  // Set by append_to_log().
  std::uint64_t sequence = 0;  // From 1. A recovery may jump to the witness's.
  std::uint64_t time_us = 0;   // Since 1970, UTC.
  Bytes previous = {};

  Bytes hash() const;
  std::size_t size() const {
    return event.size() + file.size() + sha256.size() + request_id.size() + detail.size() +
           evidence.size();
  }

  // Its detail, if that is a JSON object, and otherwise null.
  Json record() const;

  // What a change to the key did. Before store format 3, its detail said that and no more.
  std::string change() const;

  // Whether the key may have another seal from here on. A recovery keeps that of its own store.
  bool sets_seal() const {
    return event == event::keygen || event == event::imported || event == event::passwd ||
           event == event::custodians || event == event::recover;
  }

  // Whether it is a recovery before which the witness may have had other entries than this log has.
  bool is_break() const {
    return event == event::recover && change() != recovered::in_step &&
           change() != recovered::after_move && change() != recovered::from_log;
  }
};

// What the first entry of a range has for `previous`. The name is FINGERPRINT-RANGE_ID.
Bytes log_start(const std::string& witness_name);

}  // namespace hbsign::state
