// An entry of a key's log. Each is chained to the one before by SHA-256.
#pragma once

#include <array>

#include "core/support/bytes.hpp"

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
inline constexpr const char* resync = "resync";  // The witness caught up after a crash.

inline constexpr const char* unlock = "unlock";  // Custodians opened the key for a service.

// Those of the service. Evidence: the request's fingerprint.
inline constexpr const char* request = "request";  // One file of a request that needs approval.
inline constexpr const char* approve = "approve";
inline constexpr const char* admit =
    "admit";  // A grant is charged for the reservations that follow.

inline constexpr std::array all{keygen,  imported, reserve, bind,       sign,   skip,
                                split,   recover,  passwd,  freeze,     retire, resync,
                                request, approve,  admit,   custodians, unlock};
}  // namespace event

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
};

// What the first entry of a range has for `previous`.
Bytes log_start(const std::string& fingerprint, const std::string& range_id);

}  // namespace hbsign::state
