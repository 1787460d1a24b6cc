// Callers as the rules of approval know them, and the routes for approvers.
#pragma once

#include "app/server/answers.hpp"
#include "app/server/identity/caller.hpp"
#include "app/server/keyring.hpp"

namespace hbsign::app::server {

// The log's word on who acted: {"by": {"grant": ..., "claims": ...}}.
std::string evidence_of(const Caller& caller, const Grant& grant);

// The result borrows the caller.
state::GrantLimits limits_of(const Caller& caller, const Grant& grant, const std::string& key);

// Tells the webhook of a request that this service has just opened.
void announce_request(const Keyring& keyring, const std::string& key, const std::string& id);

// Each says a line for every file of a request.
void list_approvals(const Keyring& keyring, const Caller& caller, const Say& say);
void show_approval(const Keyring& keyring, const Caller& caller, const std::string& id,
                   const Say& say);
void approve(const Keyring& keyring, const Caller& caller, const std::string& id, const Say& say);
void reject(const Keyring& keyring, const Caller& caller, const std::string& id, const Say& say);

}  // namespace hbsign::app::server
