// One session with a token, for one thread at a time, which holds a Module::Use. Its calls block
// for as long as the token likes, and throw ConnectionLost or Error.
#pragma once

#include <optional>

#include "state/secret/pkcs11/module.hpp"

namespace hbsign::state::pkcs11 {

// Values of attributes, and back.
Secret flag(bool value);
Secret numbers(const std::vector<CK_ULONG>& values);
std::vector<CK_ULONG> numbers_in(const std::optional<Secret>& value);  // Empty for nothing.

Attributes operator+(Attributes some, const Attributes& others);  // The first wins.

// As the standard's calls take them. It borrows.
std::vector<CK_ATTRIBUTE> template_of(const Attributes& attributes);

class TokenSession {
 public:
  // Logs in to the one token that matches `uri` and, if `landmark` is not empty, shows such an
  // object before the login. No other token sees the PIN.
  static std::unique_ptr<TokenSession> open(Module& module, const Uri& uri,
                                            const Attributes& landmark, const Secret& pin);
  TokenSession(const TokenSession&) = delete;
  ~TokenSession();

  bool is_current() const { return generation_ == module_.generation(); }

  std::vector<CK_OBJECT_HANDLE> find(const Attributes& wanted) const;

  // Nothing if the object has no such attribute, or keeps it secret.
  std::optional<Secret> attribute(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const;

  // For the calls whose failures mean something to the caller.
  const CK_FUNCTION_LIST& calls() const { return *module_.operator->(); }
  CK_SESSION_HANDLE handle() const { return handle_; }

 private:
  TokenSession(Module& module, CK_SLOT_ID slot, const CK_TOKEN_INFO& token);

  Module& module_;
  unsigned generation_;
  CK_TOKEN_INFO token_;
  CK_SESSION_HANDLE handle_ = CK_INVALID_HANDLE;
};

}  // namespace hbsign::state::pkcs11
