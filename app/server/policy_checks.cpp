#include "app/server/policy_checks.hpp"

#include <algorithm>

#include "formats/format.hpp"

namespace hbsign::app::server {
namespace {

Error unsafe_grant(const Grant& grant, const std::string& fault, const std::string& hint) {
  return {Failure::usage, "in the policy, grant " + in_quotes(grant.name) + " " + fault, hint};
}

bool has_same_holder(const Grant& one, const Grant& other) {
  if (one.token_sha256 == other.token_sha256 && one.issuer == other.issuer &&
      one.claims == other.claims)
    return true;
  return one.actor_ids && other.actor_ids &&
         std::ranges::find_first_of(*one.actor_ids, *other.actor_ids) != one.actor_ids->end();
}

// A static token says nothing of its holder, so only its grant can.
void check_actors(const Policy& policy, const Grant& requester, const std::string& key) {
  if (requester.issuer.empty() && requester.actor_ids.value_or(std::vector<std::string>{}).empty())
    return;
  for (const Grant& approver : policy.grants) {
    if (!approver.may(Right::approve, key) || !approver.issuer.empty() || approver.actor_ids)
      continue;
    throw unsafe_grant(
        approver,
        "lacks \"actor_ids\", so its holder could approve their own request under grant " +
            in_quotes(requester.name),
        "list the holder's ids at the issuer, or give [] if they can start no job");
  }
}

bool is_stricter(const Grant& one, const Grant& other) {
  return one.approvals > other.approvals || one.max_security_counter.value_or(UINT64_MAX) <
                                                other.max_security_counter.value_or(UINT64_MAX);
}

void check_stand_in(const Grant& lax, const Grant& strict, const state::KeyInfo& key) {
  const auto formats_of = [&](const Grant& grant) {
    return formats::format_names([&](const formats::FormatRow& row) {
      return row.kind != formats::FormatKind::certificate && grant.allows(row.name) &&
             may_sign(key, row.format);
    });
  };
  for (const std::string& guarded : formats_of(strict)) {
    if (std::ranges::count(lax.formats, guarded) > 0) continue;
    for (const std::string& own : formats_of(lax)) {
      if (own != guarded &&
          !formats::can_stand_in(formats::format_named(own), formats::format_named(guarded)))
        continue;
      std::string fault = "can stand in for the stricter grant " + in_quotes(strict.name);
      fault.append(": with the format ").append(own).append(" it gets ").append(guarded);
      throw unsafe_grant(lax, fault + " signatures of key " + in_quotes(key.name),
                         "give it other \"formats\", the same limits or a key of its own; if this "
                         "is meant, list " +
                             guarded + " among its \"formats\"");
    }
  }
}

// The requester of a certificate chooses part of its body.
void check_issuer(const Grant& issuer, const Grant& strict, const state::KeyInfo& key) {
  for (const char* guarded : {"raw", "lms", "cms"}) {
    if (!strict.allows(guarded) || !may_sign(key, formats::format_named(guarded))) continue;
    throw unsafe_grant(issuer,
                       "can stand in for the stricter grant " + in_quotes(strict.name) +
                           ": a certificate's signature is also a " + guarded + " one on its body",
                       "issue certificates with a key of their own");
  }
}

}  // namespace

std::size_t count_approvers(const Policy& policy, const Grant& requester, const std::string& key) {
  std::vector<const Grant*> people{&requester};
  for (const Grant& grant : policy.grants) {
    const auto is_counted = [&](const Grant* person) { return has_same_holder(*person, grant); };
    if (grant.may(Right::approve, key) && std::ranges::none_of(people, is_counted))
      people.push_back(&grant);
  }
  return people.size() - 1;
}

void check_approvers(const Policy& policy) {
  for (const Grant& grant : policy.grants) {
    std::size_t most = 0;
    for (const std::string& key : grant.keys) {
      if (grant.approvals > 0) check_actors(policy, grant, key);
      most = std::max(most, count_approvers(policy, grant, key));
    }
    if (most >= grant.approvals) continue;
    throw unsafe_grant(
        grant,
        "needs " + std::to_string(grant.approvals) + " approvals, but only " +
            std::to_string(most) + " other people may approve",
        "give each approver a grant of their own, with the right \"approve\" on that key");
  }
}

void check_stand_ins(const Policy& policy, const state::KeyInfo& key) {
  for (const Grant& strict : policy.grants) {
    for (const Grant& lax : policy.grants) {
      if (strict.may(Right::sign, key.name) && lax.may(Right::sign, key.name) &&
          is_stricter(strict, lax))
        check_stand_in(lax, strict, key);
      if (strict.may(Right::sign, key.name) && strict.approvals > 0 &&
          lax.may(Right::issue, key.name))
        check_issuer(lax, strict, key);
    }
  }
}

}  // namespace hbsign::app::server
