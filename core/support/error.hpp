// The one exception that reaches users: a cause, a remedy and an exit code.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace hbsign {

// The values are the command's exit codes.
enum class Failure {
  invalid = 1,       // A signature is wrong or malformed.
  usage = 2,         // Bad arguments, or unreadable or unusable input.
  exhausted = 3,     // The key is used up or retired.
  unsafe = 4,        // The state is rolled back, cloned, corrupt or too new.
  passphrase = 5,    // The passphrase is wrong or missing.
  retry = 6,         // A busy store, a disk or network failure, or input that changed.
  denied = 7,        // A token, a grant or a quota does not allow it.
  waiting = 8,       // It has yet to be approved.
  interrupted = 130  // Ctrl-C.
};

// For the few errors that a caller must tell from the others.
enum class Reason {
  other,
  wrong_passphrase,  // A prompt may ask again.
  awaits_approval,   // The error's subject is the approval's id.
  key_locked,        // It waits for people, so a client does not try again by itself.
  store_setup        // Its words may name where the store is, which only the operator may learn.
};

// `cause` and `hint` start in lower case and end without a full stop. They may quote users' text
// as it is: the command escapes them on their way to a terminal or into JSON.
class Error : public std::runtime_error {
 public:
  Error(Failure failure, const std::string& cause, std::string hint, Reason reason = Reason::other,
        std::string subject = {})
      : std::runtime_error{cause},
        failure_{failure},
        hint_{std::move(hint)},
        reason_{reason},
        subject_{std::move(subject)} {}

  Failure failure() const { return failure_; }
  const std::string& hint() const { return hint_; }
  Reason reason() const { return reason_; }
  const std::string& subject() const { return subject_; }

  Error with_hint(const std::string& more) const {
    Error copy{*this};
    copy.hint_ += (hint_.empty() ? "" : "; ") + more;
    return copy;
  }

 private:
  Failure failure_;
  std::string hint_;
  Reason reason_;
  std::string subject_;
};

// Marks users' text inside a message.
inline std::string in_quotes(const std::string& text) { return '"' + text + '"'; }

}  // namespace hbsign
