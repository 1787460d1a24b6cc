#include "app/server/identity/caller.hpp"

#include <nlohmann/json.hpp>

#include <fnmatch.h>
#include <openssl/crypto.h>
#include <strings.h>

#include <algorithm>

#include "app/server/http/exchange.hpp"
#include "core/support/printable.hpp"
#include "core/support/sha256.hpp"

namespace hbsign::app::server {
namespace {

// Only "*" is special: it matches any run of characters.
bool claim_matches(const std::string& pattern, const std::string& value) {
  std::string escaped;
  for (const char character : pattern) {
    if (character == '?' || character == '[' || character == '\\') escaped += '\\';
    escaped += character;
  }
  return (pattern + value).find('\0') == std::string::npos &&
         fnmatch(escaped.c_str(), value.c_str(), 0) == 0;
}

HttpError unknown_caller(const std::string& cause) {
  return {401,
          {Failure::denied, cause,
           "give a token that the service's policy knows, in --token-file or HBSIGN_TOKEN"}};
}

// RFC 6750, Section 2.1.
std::string bearer_token(const std::string& authorization) {
  constexpr std::string_view scheme = "Bearer ";
  if (strncasecmp(authorization.c_str(), scheme.data(), scheme.size()) != 0) {
    throw unknown_caller("the request has no token");
  }
  return authorization.substr(scheme.size());
}

}  // namespace

Caller::Caller(std::shared_ptr<const Policy> policy, const std::string& authorization)
    : policy_{std::move(policy)} {
  const std::string token = bearer_token(authorization);
  token_sha256_ = to_bytes(sha256(bytes_of(token)));
  find_grants();
  if (!grants_.empty()) return;

  const std::optional<Jws> jws = policy_->issuers.empty() ? std::nullopt : Jws::read(token);
  if (!jws) throw unknown_caller("the service does not know this token");
  const Json& claims = jws->claims();
  const auto issuer =
      std::ranges::find(policy_->issuers, text_at(claims, "iss").value_or(""), &Issuer::url);
  if (issuer == policy_->issuers.end()) {
    throw unknown_caller("the token is from an issuer that the service does not trust");
  }
  try {
    (*issuer)->check(*jws);
  } catch (const Error& error) {
    throw HttpError{error.failure() == Failure::denied ? 401U : 502U, error};
  }
  issuer_ = (*issuer)->url();
  claims_ = claims_in(claims);
  for (const char* time : {"exp", "iat", "nbf"}) claims_.erase(time);
  *this = under(policy_);
}

Caller Caller::under(std::shared_ptr<const Policy> policy) const {
  Caller again{*this};
  again.policy_ = std::move(policy);
  again.find_grants();
  if (again.grants_.empty()) throw again.refusal("no grant matches this token");
  return again;
}

std::optional<std::string> Caller::unmatched_claim(const Grant& grant) const {
  for (const Claims::value_type& wanted : grant.claims) {
    const auto [first, last] = claims_.equal_range(wanted.first);
    const auto matches = [&](const auto& claim) {
      return claim_matches(wanted.second, claim.second);
    };
    if (std::any_of(first, last, matches)) continue;
    return "grant " + in_quotes(grant.name) + " wants " + in_quotes(wanted.second) +
           " for the claim " + in_quotes(wanted.first) + ", where the token has " +
           (first == last ? "nothing" : in_safe_quotes(first->second));
  }
  return std::nullopt;
}

// Callers must not learn what the policy asks of others, so that goes in the subject.
Error Caller::refusal(const std::string& cause) const {
  std::string why;
  for (const Grant& grant : policy_->grants) {
    const auto claim = grant.issuer == issuer_ ? unmatched_claim(grant) : std::nullopt;
    if (claim) why += (why.empty() ? "" : "; ") + *claim;
  }
  return {Failure::denied, cause, not_allowed(cause).hint(), Reason::other, why};
}

void Caller::find_grants() {
  grants_.clear();
  for (const Grant& grant : policy_->grants) {
    if (grant.token_sha256.empty() ? grant.issuer == issuer_ && !unmatched_claim(grant)
                                   : CRYPTO_memcmp(grant.token_sha256.data(), token_sha256_.data(),
                                                   token_sha256_.size()) == 0) {
      grants_.push_back(&grant);
    }
  }
}

std::vector<std::string> Caller::actor_ids() const {
  std::vector<std::string> ids;
  const auto issuer = std::ranges::find(policy_->issuers, issuer_, &Issuer::url);
  for (const auto& [name, value] : claims_) {
    if (issuer != policy_->issuers.end() && !value.empty() &&
        std::ranges::count((*issuer)->actor_claims(), name) > 0)
      ids.push_back(value);
  }
  for (const Grant* grant : grants_) {
    if (grant->actor_ids) ids.insert(ids.end(), grant->actor_ids->begin(), grant->actor_ids->end());
  }
  return ids;
}

void Caller::require_actor() const {
  if (issuer_.empty() || !actor_ids().empty()) return;
  throw Error{Failure::denied,
              "this token names no person, so a requester could pass for an approver",
              "nothing was spent; the policy must give the issuer's \"actor_claim\""};
}

bool Caller::may(Right right, const std::string& key) const {
  return std::ranges::any_of(grants_, [&](const Grant* grant) { return grant->may(right, key); });
}

std::vector<std::string> Caller::readable_keys() const {
  std::vector<std::string> names;
  for (const auto& [name, settings] : policy_->keys) {
    if (may(Right::read, name)) names.push_back(name);
  }
  if (names.empty()) throw refusal("this token may read about no key");
  return names;
}

const Grant& Caller::grant_to(Right right, const std::string& key,
                              const std::string& format) const {
  for (const Grant* grant : grants_) {
    if (grant->may(right, key) && (format.empty() || grant->allows(format))) return *grant;
  }
  const std::string deed = right == Right::read      ? "read about"
                           : right == Right::issue   ? "issue certificates with"
                           : right == Right::approve ? "approve requests for"
                           : right == Right::unlock  ? "unlock"
                           : may(right, key)         ? "sign the format " + format + " with"
                                                     : "sign with";
  throw refusal("this token may not " + deed + " key " + in_quotes(key));
}

Error not_allowed(const std::string& cause) {
  return {Failure::denied, cause, "nothing was spent; ask whoever keeps the service's policy"};
}

}  // namespace hbsign::app::server
