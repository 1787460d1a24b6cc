// Who is calling, and which grants are theirs.
#pragma once

#include "app/server/policy.hpp"

namespace hbsign::app::server {

class Caller {
 public:
  // From an Authorization header. Throws Error unless it holds a good token that has a grant.
  Caller(std::shared_ptr<const Policy> policy, const std::string& authorization);

  // The same caller under a policy that may have been reloaded since. Throws Error likewise.
  Caller under(std::shared_ptr<const Policy> policy) const;

  const Policy& policy() const { return *policy_; }
  const std::vector<const Grant*>& grants() const { return grants_; }  // In the policy's order.
  const Claims& claims() const { return claims_; }                     // A static token has none.

  // The token's own account at its issuer, and those that its grants list.
  std::vector<std::string> actor_ids() const;
  void require_actor() const;  // Throws Error for an issuer's token that has none.

  bool may(Right right, const std::string& key) const;
  std::vector<std::string> readable_keys() const;  // Throws Error if there is none.

  // The first grant that gives this right, and allows `format` if that is not empty. Throws Error.
  const Grant& grant_to(Right right, const std::string& key, const std::string& format = {}) const;

 private:
  void find_grants();
  std::optional<std::string> unmatched_claim(const Grant& grant) const;
  Error refusal(const std::string& cause) const;

  std::shared_ptr<const Policy> policy_;
  Bytes token_sha256_;
  std::string issuer_;
  Claims claims_;
  std::vector<const Grant*> grants_;
};

Error not_allowed(const std::string& cause);

}  // namespace hbsign::app::server
