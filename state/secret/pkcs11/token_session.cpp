#include "state/secret/pkcs11/token_session.hpp"

#include <cstring>
#include <utility>

namespace hbsign::state::pkcs11 {
namespace {

std::map<CK_SLOT_ID, CK_TOKEN_INFO> matching_tokens(Module& module, const Uri& uri) {
  const std::string task = "describe itself";
  CK_INFO library{};
  check(module->C_GetInfo(&library), task);
  CK_ULONG count = 0;
  check(module->C_GetSlotList(CK_TRUE, nullptr, &count), task);
  std::vector<CK_SLOT_ID> slots(count + 1);
  check(module->C_GetSlotList(CK_TRUE, slots.data(), &count), task);
  slots.resize(count);

  std::map<CK_SLOT_ID, CK_TOKEN_INFO> tokens;
  for (const CK_SLOT_ID id : slots) {
    CK_SLOT_INFO slot{};
    CK_TOKEN_INFO token{};
    // A token that is out of order must not keep its neighbours from signing.
    if (module->C_GetSlotInfo(id, &slot) == CKR_OK &&
        module->C_GetTokenInfo(id, &token) == CKR_OK &&
        (token.flags & CKF_TOKEN_INITIALIZED) != 0 && uri.matches(library, id, slot, token)) {
      tokens[id] = token;
    }
  }
  return tokens;
}

}  // namespace

Secret flag(bool value) { return Secret(1, value ? CK_TRUE : CK_FALSE); }

Secret numbers(const std::vector<CK_ULONG>& values) {
  const auto* const start = reinterpret_cast<const std::uint8_t*>(values.data());
  return {start, start + values.size() * sizeof(CK_ULONG)};
}

std::vector<CK_ULONG> numbers_in(const std::optional<Secret>& value) {
  if (!value || value->empty() || value->size() % sizeof(CK_ULONG) != 0) return {};
  std::vector<CK_ULONG> values(value->size() / sizeof(CK_ULONG));
  std::memcpy(values.data(), value->data(), value->size());
  return values;
}

Attributes operator+(Attributes some, const Attributes& others) {
  some.insert(others.begin(), others.end());
  return some;
}

std::vector<CK_ATTRIBUTE> template_of(const Attributes& attributes) {
  std::vector<CK_ATTRIBUTE> list;
  list.reserve(attributes.size());
  for (const auto& [type, value] : attributes)
    list.push_back({type, const_cast<std::uint8_t*>(value.data()), value.size()});
  return list;
}

std::unique_ptr<TokenSession> TokenSession::open(Module& module, const Uri& uri,
                                                 const Attributes& landmark, const Secret& pin) {
  const std::map<CK_SLOT_ID, CK_TOKEN_INFO> tokens = matching_tokens(module, uri);
  if (tokens.empty()) {
    // With a landmark, the URI has worked before.
    throw ConnectionLost{{landmark.empty() ? Failure::usage : Failure::retry,
                          "the module has no token that matches " + in_quotes(uri.text()),
                          "check the module, the token's label, and that the HSM is connected"}};
  }
  std::unique_ptr<TokenSession> chosen;
  for (const auto& [slot, token] : tokens) {
    std::unique_ptr<TokenSession> session{new TokenSession{module, slot, token}};
    if (!landmark.empty() && session->find(landmark).empty()) continue;
    if (std::exchange(chosen, std::move(session))) {
      throw Error{Failure::usage, "more than one token matches " + in_quotes(uri.text()),
                  landmark.empty() ? "add the token's label or serial to the URI"
                                   : "each of them has the key, and copies of a key repeat its "
                                     "indices; disconnect all but the one that has been signing"};
    }
  }
  if (!chosen) {
    throw Error{
        Failure::unsafe,
        "no token that matches " + in_quotes(uri.text()) + " has hbsign's mark for this key",
        "check that this is the right HSM, and that nobody has restored it, deleted "
        "hbsign's objects from it, or changed the store; no PIN was sent"};
  }
  module.log_in(chosen->handle_, chosen->token_, pin);
  return chosen;
}

// A signature changes its key, so some tokens make one only in a session that may write.
TokenSession::TokenSession(Module& module, CK_SLOT_ID slot, const CK_TOKEN_INFO& token)
    : module_{module}, generation_{module.generation()}, token_{token} {
  check(
      module->C_OpenSession(slot, CKF_SERIAL_SESSION | CKF_RW_SESSION, nullptr, nullptr, &handle_),
      "open a session");
}

TokenSession::~TokenSession() {
  if (is_current()) module_->C_CloseSession(handle_);  // Otherwise it may be someone else's by now.
}

std::vector<CK_OBJECT_HANDLE> TokenSession::find(const Attributes& wanted) const {
  const std::string task = "search its objects";
  std::vector<CK_ATTRIBUTE> list = template_of(wanted);
  check(module_->C_FindObjectsInit(handle_, list.data(), list.size()), task);
  std::vector<CK_OBJECT_HANDLE> found;
  for (CK_ULONG count = 1; count > 0;) {
    CK_OBJECT_HANDLE one = CK_INVALID_HANDLE;
    check(module_->C_FindObjects(handle_, &one, 1, &count), task);
    if (count > 0) found.push_back(one);
  }
  check(module_->C_FindObjectsFinal(handle_), task);
  return found;
}

std::optional<Secret> TokenSession::attribute(CK_OBJECT_HANDLE object,
                                              CK_ATTRIBUTE_TYPE type) const {
  const std::string task = "describe an object";
  CK_ATTRIBUTE asked{type, nullptr, 0};
  const CK_RV outcome = module_->C_GetAttributeValue(handle_, object, &asked, 1);
  if (outcome == CKR_ATTRIBUTE_TYPE_INVALID || outcome == CKR_ATTRIBUTE_SENSITIVE)
    return std::nullopt;
  check(outcome, task);
  if (asked.ulValueLen == CK_UNAVAILABLE_INFORMATION) return std::nullopt;
  Secret value(asked.ulValueLen);
  asked.pValue = value.data();
  check(module_->C_GetAttributeValue(handle_, object, &asked, 1), task);
  value.resize(asked.ulValueLen);
  return value;
}

}  // namespace hbsign::state::pkcs11
