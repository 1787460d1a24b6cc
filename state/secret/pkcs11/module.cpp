#include "state/secret/pkcs11/module.hpp"

#include <algorithm>
#include <utility>

#include "core/support/shared_library.hpp"

namespace hbsign::state::pkcs11 {
namespace {

constexpr CK_RV signs_of_lost_connection[] = {
    CKR_CRYPTOKI_NOT_INITIALIZED, CKR_DEVICE_ERROR,    CKR_DEVICE_REMOVED,
    CKR_FUNCTION_FAILED,          CKR_GENERAL_ERROR,   CKR_KEY_HANDLE_INVALID,
    CKR_OBJECT_HANDLE_INVALID,    CKR_SESSION_CLOSED,  CKR_SESSION_COUNT,
    CKR_SESSION_HANDLE_INVALID,   CKR_SLOT_ID_INVALID, CKR_TOKEN_NOT_PRESENT,
    CKR_USER_NOT_LOGGED_IN};

bool is_lost_connection(CK_RV outcome) {
  return std::ranges::count(signs_of_lost_connection, outcome) > 0;
}

std::string label_of(const CK_TOKEN_INFO& token) {
  const std::string_view padded = text_of(token.label);
  return in_quotes(std::string{padded.substr(0, padded.find_last_not_of(' ') + 1)});
}

Error wrong_pin(const CK_TOKEN_INFO& token) {
  return {Failure::passphrase, "wrong PIN for token " + label_of(token),
          "check --passphrase-file or HBSIGN_PASSPHRASE before you try again, since a token locks "
          "after a few wrong PINs"};
}

}  // namespace

Error failure_of(CK_RV outcome, const std::string& task) {
  const std::string cause = "the token could not " + task + ": " + words_for(outcome);
  if (is_lost_connection(outcome))
    return {Failure::retry, cause, "check the HSM and the connection to it, then try again"};
  return {Failure::usage, cause, "look that code up in the manual of the HSM"};
}

void check(CK_RV outcome, const std::string& task) {
  if (is_lost_connection(outcome)) throw ConnectionLost{failure_of(outcome, task)};
  if (outcome != CKR_OK) throw failure_of(outcome, task);
}

Module& Module::load(const std::string& file) {
  const SharedLibrary library{file.c_str(), "check --hsm-module and HBSIGN_HSM_MODULE"};
  const auto list = reinterpret_cast<CK_C_GetFunctionList>(library.symbol("C_GetFunctionList"));
  CK_FUNCTION_LIST* functions = nullptr;
  check(list(&functions), "list its functions");

  // Never destroyed, since a call that outran its deadline may still be running at exit.
  struct Loaded {
    std::mutex mutex;
    std::map<CK_C_GetFunctionList, std::unique_ptr<Module>> modules;
  };
  static Loaded& loaded = *new Loaded;
  const std::scoped_lock lock{loaded.mutex};
  std::unique_ptr<Module>& module = loaded.modules[list];
  if (!module) module.reset(new Module{functions});
  return *module;
}

Module::Use::Use(Module& module) : module_{module} {
  const std::scoped_lock lock{module.starting_};
  if (module.users_ == 0 && std::exchange(module.needs_restart_, false) && module.started_) {
    module->C_Finalize(nullptr);
    module.started_ = false;
    ++module.generation_;
  }
  if (!module.started_) {
    CK_C_INITIALIZE_ARGS settings{};
    settings.flags = CKF_OS_LOCKING_OK;
    const CK_RV outcome = module->C_Initialize(&settings);
    if (outcome != CKR_CRYPTOKI_ALREADY_INITIALIZED) check(outcome, "start its module");
    module.started_ = true;
  }
  ++module.users_;
}

Module::Use::~Use() {
  const std::scoped_lock lock{module_.starting_};
  --module_.users_;
}

void Module::restart_when_idle() {
  const std::scoped_lock lock{starting_};
  needs_restart_ = true;
}

void Module::log_in(CK_SESSION_HANDLE session, const CK_TOKEN_INFO& token, Secret pin) {
  const std::scoped_lock lock{logging_in_};
  Pins& pins = pins_[label_of(token).append(text_of(token.serialNumber))];
  if (std::ranges::count(pins.refused, pin) > 0) throw wrong_pin(token);

  const CK_RV outcome = functions_->C_Login(session, CKU_USER, pin.data(), pin.size());
  switch (outcome) {
    case CKR_OK:
      pins.accepted = pin;
      return;
    case CKR_USER_ALREADY_LOGGED_IN:  // The token has not looked at this PIN.
      if (!pins.accepted.empty() && pin != pins.accepted) throw wrong_pin(token);
      return;
    case CKR_PIN_INCORRECT:
    case CKR_PIN_INVALID:
    case CKR_PIN_LEN_RANGE:
      pins.refused.push_back(pin);
      throw wrong_pin(token);
    case CKR_PIN_EXPIRED:
    case CKR_PIN_LOCKED:
      throw Error{Failure::passphrase,
                  "the PIN of token " + label_of(token) +
                      (outcome == CKR_PIN_LOCKED ? " is locked" : " has expired"),
                  "have it set anew with the tools of the HSM"};
    default:
      // The token may have counted this try, so only a PIN that has worked is sent again by itself.
      if (pin == pins.accepted) check(outcome, "check the PIN");
      throw failure_of(outcome, "check the PIN");
  }
}

}  // namespace hbsign::state::pkcs11
