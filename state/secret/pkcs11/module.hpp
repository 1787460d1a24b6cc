// A vendor's PKCS #11 module. The standard keeps its start and its logins for the whole process, so
// there is one of these for each file, and it is never unloaded. Any number of threads may use it.
#pragma once

#include <mutex>

#include "core/support/error.hpp"
#include "state/secret/pkcs11/uri.hpp"

namespace hbsign::state::pkcs11 {

// A failure after which a new connection may work, and the work may safely be done again.
struct ConnectionLost : Error {
  explicit ConnectionLost(const Error& error) : Error{error} {}
};

// Throws ConnectionLost or Error. `task` is like "open a session".
void check(CK_RV outcome, const std::string& task);
Error failure_of(CK_RV outcome, const std::string& task);

class Module {
 public:
  static Module& load(const std::string& file);  // Throws Error.

  // Every call of the module is made while one of these exists. It starts the module if need be.
  class Use {
   public:
    explicit Use(Module& module);
    Use(const Use&) = delete;
    ~Use();

   private:
    Module& module_;
  };

  // Some modules reconnect only when they are started again. That happens at the next moment at
  // which nobody uses this one.
  void restart_when_idle();

  // Counts those starts. No handle outlives one.
  unsigned generation() const { return generation_; }

  const CK_FUNCTION_LIST* operator->() const { return functions_; }

  // A PIN that a token has refused is never sent to it again. Throws Error.
  void log_in(CK_SESSION_HANDLE session, const CK_TOKEN_INFO& token, Secret pin);

 private:
  struct Pins {
    Secret accepted;
    std::vector<Secret> refused;
  };
  explicit Module(const CK_FUNCTION_LIST* functions) : functions_{functions} {}

  const CK_FUNCTION_LIST* functions_;

  std::mutex starting_;
  unsigned users_ = 0;
  unsigned generation_ = 0;
  bool started_ = false;
  bool needs_restart_ = false;

  std::mutex logging_in_;
  std::map<std::string, Pins> pins_;  // By the token's label and serial number.
};

}  // namespace hbsign::state::pkcs11
