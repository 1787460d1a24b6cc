#include "app/server/approvals.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "app/server/policy_checks.hpp"
#include "core/support/numbers.hpp"
#include "core/support/sha256.hpp"

namespace hbsign::app::server {
namespace {

constexpr std::string_view actor_mark = "actor ";

// It changes when the grant passes to another token or other claims.
std::string holder_mark(const Grant& grant) {
  Json holder = Json::array({"hbsign holder", to_hex(grant.token_sha256), grant.issuer});
  for (const auto& [name, pattern] : grant.claims) {
    holder.push_back(Json::array({name, pattern}));
  }
  return "holder " + to_hex(sha256(bytes_of(json_line(holder)))).substr(0, 32);
}

void add_actors(state::Person& person, const std::vector<std::string>& ids) {
  for (const std::string& id : ids) person.marks.push_back(std::string{actor_mark} + id);
}

// The first mark is that of the grant under which they act.
state::Person person_of(const Caller& caller, const Grant& grant, const std::string& key) {
  state::Person person{grant.name, {holder_mark(grant)}};
  for (const Grant* own : caller.grants()) {
    if (own != &grant && (own->may(Right::sign, key) || own->may(Right::approve, key))) {
      person.marks.push_back(holder_mark(*own));
    }
  }
  add_actors(person, caller.actor_ids());
  return person;
}

const Grant* grant_named(const Policy& policy, const std::string& name) {
  const auto grant = std::ranges::find(policy.grants, name, &Grant::name);
  return grant != policy.grants.end() ? &*grant : nullptr;
}

state::CurrentApprover approvers_of(const Policy& policy, const std::string& key) {
  return [&policy, key](state::Person person) -> std::optional<state::Person> {
    const Grant* const grant = grant_named(policy, person.grant);
    if (grant == nullptr || !grant->may(Right::approve, key) ||
        holder_mark(*grant) != person.marks.at(0)) {
      return std::nullopt;
    }
    if (grant->actor_ids) add_actors(person, *grant->actor_ids);
    return person;
  };
}

struct FoundRequest {
  std::string key;
  state::ApprovalRequest request;
};

// Those of the keys on which the caller has one of these rights. A frozen key signs nothing, so it
// has none.
std::vector<FoundRequest> requests_for(const Keyring& keyring, const Caller& caller,
                                       std::initializer_list<Right> rights,
                                       const std::string& id = {}) {
  // Once the key of a request is known, no other key's lock is awaited.
  const auto owner = std::ranges::find_if(keyring.keys, [&](const auto& entry) {
    return entry.second.gate.remembered(id).has_value();
  });
  std::vector<FoundRequest> found;
  bool may_look = false;
  const Unlocking* locked = nullptr;
  for (const auto& entry : keyring.keys) {
    const auto& [name, served] = entry;
    const bool is_another_key = owner != keyring.keys.end() && &*owner != &entry;
    if (may_look && is_another_key) continue;
    if (std::ranges::none_of(rights, [&](Right right) { return caller.may(right, entry.first); }))
      continue;
    may_look = true;
    if (is_another_key) continue;
    if (served.unlocking->is_locked()) locked = served.unlocking.get();
    if (!served.unlocking->is_open() || served.key.status().frozen) continue;
    for (state::ApprovalRequest& request :
         served.gate.open_requests(served.unlocking->session(), id)) {
      found.push_back({name, std::move(request)});
    }
  }
  if (!may_look) throw not_allowed("this token has nothing to do with approvals");
  // Only the opened key tells true requests from forged ones, so "none" would be a guess.
  if (found.empty() && locked != nullptr) locked->require_unlocked();
  return found;
}

FoundRequest request_with(const std::string& id, std::vector<FoundRequest> requests) {
  for (FoundRequest& found : requests) {
    if (found.request.id == id) return std::move(found);
  }
  throw HttpError{404,
                  {Failure::usage, "there is no open request " + in_quotes(id),
                   "it may have expired; \"hbsign approvals\" lists the open ones"}};
}

std::uint64_t quorum_of(const Policy& policy, const FoundRequest& found) {
  const Grant* const grant = grant_named(policy, found.request.requester.grant);
  return grant != nullptr ? grant->approvals : 0;
}

// A line for each file.
Json lines_of(const Policy& policy, const FoundRequest& found,
              const std::optional<state::Person>& signer = {}) {
  Json lines = Json::array();
  const state::ApprovalRequest& request = found.request;
  for (const state::LogEntry& entry : request.files) {
    const Json detail = parse_json(entry.detail, "a log entry");
    Json line =
        Json::object({{"approval_id", request.id},
                      {"key", found.key},
                      {"request_id", entry.request_id.substr(request.requester.grant.size() + 1)},
                      {"file", entry.file},
                      {"sha256", to_hex(entry.sha256)}});
    for (const char* name : {"image_version", "security_counter", "options", "by"}) {
      if (!member(detail, name).is_null()) line[name] = member(detail, name);
    }
    line["approved_by"] = request.approved_by(approvers_of(policy, found.key), signer);
    line["quorum"] = quorum_of(policy, found);
    line["expires"] = utc_text(request.expires_us);
    if (request.rejected_by) line["rejected_by"] = *request.rejected_by;
    for (const std::string& mark : request.requester.marks) {
      if (mark.starts_with(actor_mark)) line["actor_ids"].push_back(mark.substr(actor_mark.size()));
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

const Grant* own_grant(const Caller& caller, const FoundRequest& found) {
  const auto own = std::ranges::find(caller.grants(), found.request.requester.grant, &Grant::name);
  return own != caller.grants().end() ? *own : nullptr;
}

// Approvers and readers see every request of their keys, and others only those of their own grants.
FoundRequest visible_request(const Keyring& keyring, const Caller& caller, const std::string& id) {
  std::vector<FoundRequest> visible =
      requests_for(keyring, caller, {Right::sign, Right::approve, Right::read}, id);
  std::erase_if(visible, [&](const FoundRequest& found) {
    return !caller.may(Right::approve, found.key) && !caller.may(Right::read, found.key) &&
           own_grant(caller, found) == nullptr;
  });
  return request_with(id, std::move(visible));
}

void notify(const Keyring& keyring, const char* event, const std::string& grant,
            const Json& lines) {
  if (const auto& url = keyring.policy->notify_url)
    keyring.notifier->post(*url, event, grant, lines);
}

void conclude(const Keyring& keyring, const char* event, const Grant& grant, const std::string& key,
              const state::Decision& decision, const Say& say) {
  const Json lines = lines_of(*keyring.policy, {key, decision.request});
  if (decision.is_new) notify(keyring, event, grant.name, lines);
  for (const Json& line : lines) say(line);
}

}  // namespace

std::string evidence_of(const Caller& caller, const Grant& grant) {
  Json by = Json::object({{"grant", grant.name}});
  if (!caller.claims().empty()) {
    Json& claims = by["claims"] = Json::object();
    for (const auto& [name, value] : caller.claims()) {
      if (caller.claims().count(name) > 1) {
        claims[name].push_back(value);
      } else {
        claims[name] = value;
      }
    }
  }
  return json_line(Json::object({{"by", by}}));
}

state::GrantLimits limits_of(const Caller& caller, const Grant& grant, const std::string& key) {
  if (grant.approvals > 0) caller.require_actor();
  if (count_approvers(caller.policy(), grant, key) < grant.approvals) {
    throw not_allowed("too few people may approve requests for key " + in_quotes(key));
  }
  return {person_of(caller, grant, key), grant.per_day, grant.approvals, grant.approval_lifetime,
          approvers_of(caller.policy(), key)};
}

void announce_request(const Keyring& keyring, const std::string& key, const std::string& id) {
  if (const auto request = keyring.keys.at(key).gate.remembered(id)) {
    notify(keyring, state::event::request, request->requester.grant,
           lines_of(*keyring.policy, {key, *request}));
  }
}

void list_approvals(const Keyring& keyring, const Caller& caller, const Say& say) {
  const Policy& policy = caller.policy();
  for (const FoundRequest& found : requests_for(keyring, caller, {Right::approve, Right::read})) {
    const std::size_t given = found.request.approved_by(approvers_of(policy, found.key)).size();
    if (found.request.rejected_by || (found.request.admitted && given >= quorum_of(policy, found)))
      continue;
    for (const Json& line : lines_of(policy, found)) say(line);
  }
}

void show_approval(const Keyring& keyring, const Caller& caller, const std::string& id,
                   const Say& say) {
  const FoundRequest found = visible_request(keyring, caller, id);
  // Whoever waits to sign sees the approvals that would count for that call.
  std::optional<state::Person> signer;
  if (const Grant* const own = own_grant(caller, found))
    signer = person_of(caller, *own, found.key);
  for (const Json& line : lines_of(caller.policy(), found, signer)) say(line);
}

void approve(const Keyring& keyring, const Caller& caller, const std::string& id, const Say& say) {
  const std::string key = request_with(id, requests_for(keyring, caller, {Right::approve}, id)).key;
  const Grant& grant = caller.grant_to(Right::approve, key);
  caller.require_actor();
  const ServedKey& served = keyring.keys.at(key);
  const state::Decision decision =
      served.gate.approve(served.unlocking->session(), id, person_of(caller, grant, key),
                          evidence_of(caller, grant), approvers_of(caller.policy(), key));
  conclude(keyring, state::event::approve, grant, key, decision, say);
}

void reject(const Keyring& keyring, const Caller& caller, const std::string& id, const Say& say) {
  const FoundRequest found = visible_request(keyring, caller, id);
  const Grant* const own = own_grant(caller, found);
  const Grant& grant = own != nullptr ? *own : caller.grant_to(Right::approve, found.key);
  const ServedKey& served = keyring.keys.at(found.key);
  const state::Decision decision =
      served.gate.reject(served.unlocking->session(), id, evidence_of(caller, grant));
  conclude(keyring, state::event::reject, grant, found.key, decision, say);
}

}  // namespace hbsign::app::server
