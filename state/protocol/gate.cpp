// The rule of approvals: no index is reserved or signed for a request until enough different
// people, none of them its requester or the caller who signs, have approved that very request.
#include "state/protocol/gate.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/support/json.hpp"
#include "core/support/numbers.hpp"
#include "core/support/sha256.hpp"
#include "state/protocol/recent_log.hpp"

namespace hbsign::state {
namespace {

bool is_same_person(const Person& one, const Person& other) {
  return one.grant == other.grant ||
         std::ranges::find_first_of(one.marks, other.marks) != one.marks.end();
}

void refuse_if_rejected(const ApprovalRequest& request) {
  if (!request.rejected_by) return;
  throw Error{
      Failure::denied,
      "request " + request.id + " was rejected under grant " + in_quotes(*request.rejected_by),
      "nothing was spent; to ask again, sign with a new --request-id"};
}

// Throws Error if it has expired.
const ApprovalRequest& request_with(const RecentLog& recent, const std::string& id) {
  if (const ApprovalRequest* const request = recent.open_request(id)) return *request;
  throw Error{Failure::usage, "request " + id + " has expired", "have it made again"};
}

void append_decision(const Journal& journal, const char* event, const ApprovalRequest& request,
                     Json detail) {
  detail["approval_id"] = request.id;
  const LogEntry& first = request.files.at(0);
  journal.append({.event = event,
                  .request_id = first.request_id,
                  .detail = json_line(detail),
                  .evidence = first.evidence});
}

const ApprovalRequest* open_request_for(const RecentLog& recent, const Order& order) {
  const ApprovalRequest* const request = recent.open_request(order);
  if (request != nullptr) refuse_if_rejected(*request);
  return request;
}

// What an approver sees of the options. Each file's entry repeats them, so a long value and all
// but the first few are shown by their hash. The approval is bound to the order's fingerprint.
std::vector<std::string> shown_options(const Request& request) {
  constexpr std::size_t longest = 200;
  constexpr std::size_t most = 16;
  std::vector<std::string> shown{"format=" + std::string{name_of(request.format)}};
  for (const auto& [name, value] : formats::listed(request.options)) {
    const auto* const text = std::get_if<std::string>(&value);
    shown.push_back(name + "=" +
                    (text == nullptr           ? std::to_string(std::get<std::uint64_t>(value))
                     : text->size() <= longest ? *text
                                               : "sha256:" + to_hex(sha256(bytes_of(*text)))));
  }
  if (shown.size() > most) {
    Sha256 rest;
    for (const std::string& option : std::span{shown}.subspan(most))
      rest.update(bytes_of(option + '\n'));
    shown[most] = std::to_string(shown.size() - most) + " more, sha256:" + to_hex(rest.finish());
    shown.resize(most + 1);
  }
  if (const std::optional<Tuning>& tuning = request.tuning) {
    // A timed search has as many trials as the grant allows when it runs.
    shown.push_back(tuning->seconds
                        ? "tune-ms=" +
                              std::to_string(static_cast<std::uint64_t>(*tuning->seconds * 1000))
                        : "trials=" + std::to_string(tuning->trials));
  }
  return shown;
}

void check_room_for_request(const RecentLog& recent, const Order& order,
                            const GrantLimits& limits) {
  const std::size_t files = order.request().items.size();
  const std::string most = std::to_string(max_awaiting_files);
  const std::string cause = "at most " + most + " files of grant " +
                            in_quotes(limits.requester.grant) + " may await approval, and ";
  if (files > max_awaiting_files) {
    throw Error{Failure::denied, cause + "this call has " + std::to_string(files),
                "nothing was spent; sign at most " + most + " files at a time"};
  }
  std::size_t awaiting = 0;
  std::size_t rejected = 0;  // These cost no quota, but fill the log.
  std::string oldest;
  for (const ApprovalRequest& other : recent.requests) {
    if (!recent.is_open(other) || other.requester.grant != limits.requester.grant) continue;
    if (other.rejected_by) rejected += other.files.size();
    if (!other.is_waiting()) continue;
    if (oldest.empty()) oldest = other.id;
    awaiting += other.files.size();
  }
  if (rejected >= 10 * max_awaiting_files) {
    throw Error{Failure::denied,
                "too many requests of grant " + in_quotes(limits.requester.grant) +
                    " have been withdrawn or rejected",
                "nothing was spent; ask again when they would have expired"};
  }
  if (awaiting + files <= max_awaiting_files) return;
  throw Error{Failure::denied, cause + std::to_string(awaiting) + " of earlier calls do so already",
              "nothing was spent; finish those calls, or withdraw one, such as the oldest with "
              "\"hbsign reject " +
                  oldest + '"'};
}

void open_request(const RecentLog& recent, const Admission& admission, const GrantLimits& limits) {
  const Order& order = admission.order;
  const std::vector<Item>& items = order.request().items;
  check_room_for_request(recent, order, limits);
  const std::vector<std::string> options = shown_options(order.request());
  for (std::size_t item = 0; item < items.size(); ++item) {
    Json detail = Json::parse(admission.evidence);
    detail["marks"] = limits.requester.marks;
    detail["expires_us"] =
        recent.now_us + static_cast<std::uint64_t>(limits.approval_lifetime.count());
    detail["item"] = item;
    detail["options"] = options;
    const formats::ImageFacts facts = order.envelope(item).facts;
    if (facts.image_version) detail["image_version"] = *facts.image_version;
    if (facts.security_counter) detail["security_counter"] = *facts.security_counter;
    admission.journal.append({.event = event::request,
                              .file = items[item].name,
                              .sha256 = to_bytes(order.sha256(item)),
                              .request_id = order.request().id,
                              .detail = json_line(detail),
                              .evidence = order.fingerprint()});
  }
}

Error awaiting_approval(const std::string& id, std::size_t given, std::uint64_t quorum) {
  return {Failure::waiting,
          "request " + id + " has " + std::to_string(given) + " of the " +
              counted(quorum, "approval") + " that it needs; nothing was spent",
          "have it approved with \"hbsign approve " + id +
              "\", then repeat this call; --wait 30m stays for that",
          Reason::awaits_approval, id};
}

}  // namespace

std::vector<std::string> ApprovalRequest::approved_by(const CurrentApprover& current_approver,
                                                      const std::optional<Person>& signer) const {
  std::vector<Person> counted{requester};
  if (signer) counted.push_back(*signer);
  std::vector<std::string> grants;
  for (const Person& approver : approvals) {
    const std::optional<Person> known = current_approver(approver);
    if (!known || std::ranges::any_of(
                      counted, [&](const Person& one) { return is_same_person(one, *known); })) {
      continue;
    }
    counted.push_back(*known);
    grants.push_back(known->grant);
  }
  return grants;
}

Gate::Gate() : recent_{std::make_shared<RecentLog>()} {}

std::optional<Error> Gate::admit(const Admission& admission, const GrantLimits& limits) const {
  if (admission.unsigned_items == 0) return std::nullopt;  // It only hands back what is signed.
  const Order& order = admission.order;
  Json charge{{"by", {{"grant", limits.requester.grant}}}};
  std::uint64_t indices = admission.new_indices;

  if (limits.per_day || limits.quorum > 0) {
    auto lock = recent_->catch_up(admission.journal);
    indices = check_quota(*recent_, admission, limits);
    const ApprovalRequest* const request = open_request_for(*recent_, order);
    if (limits.quorum > 0 && request == nullptr) {
      open_request(*recent_, admission, limits);
      lock.unlock();
      lock = recent_->catch_up(admission.journal);
      return awaiting_approval(recent_->requests.back().id, 0, limits.quorum);
    }
    if (limits.quorum > 0) {
      const std::vector<std::string> approvers =
          request->approved_by(limits.current_approver, limits.requester);
      if (approvers.size() < limits.quorum)
        throw awaiting_approval(request->id, approvers.size(), limits.quorum);
      Json evidence = Json::parse(admission.evidence);
      evidence["approved_by"] = approvers;
      charge["approval_id"] = evidence["approval_id"] = request->id;
      admission.evidence = json_line(evidence);
    }
  }
  // Also with no quota, so that one that is set later counts the whole day.
  if (indices > 0) {
    charge["indices"] = indices;
    admission.journal.append({.event = event::admit,
                              .request_id = order.request().id,
                              .detail = json_line(charge),
                              .evidence = order.fingerprint()});
  }
  return std::nullopt;
}

std::uint64_t Gate::dry_run(const Session& session, const Order& order,
                            const GrantLimits& limits) const {
  std::uint64_t unsigned_items = 0;
  for (std::size_t item = 0; item < order.request().items.size(); ++item) {
    if (!order.earlier(item)) ++unsigned_items;
  }
  if (unsigned_items == 0) return 0;

  std::uint64_t given = 0;
  session.amend([&](const Journal& journal) {
    const auto lock = recent_->catch_up(journal);
    std::string evidence;
    check_quota(*recent_, {journal, order, order.unreserved(), unsigned_items, evidence}, limits);
    if (const ApprovalRequest* const request = open_request_for(*recent_, order)) {
      given = request->approved_by(limits.current_approver, limits.requester).size();
    } else if (limits.quorum > 0) {
      check_room_for_request(*recent_, order, limits);
    }
  });
  return limits.quorum - std::min(given, limits.quorum);
}

std::vector<ApprovalRequest> Gate::open_requests(const Session& session,
                                                 const std::string& id) const {
  std::vector<ApprovalRequest> open;
  session.amend([&](const Journal& journal) {
    const auto lock = recent_->catch_up(journal);
    if (id.empty()) {
      std::ranges::copy_if(recent_->requests, std::back_inserter(open),
                           [&](const ApprovalRequest& one) { return recent_->is_open(one); });
    } else if (const ApprovalRequest* const request = recent_->open_request(id)) {
      open.push_back(*request);
    }
  });
  return open;
}

std::size_t Gate::count_waiting(const Session& session) const {
  return static_cast<std::size_t>(
      std::ranges::count_if(open_requests(session), &ApprovalRequest::is_waiting));
}

std::optional<ApprovalRequest> Gate::remembered(const std::string& id) const {
  return recent_->copy_of(id);
}

Decision Gate::approve(const Session& session, const std::string& id, const Person& approver,
                       const std::string& evidence, const CurrentApprover& current_approver) const {
  Decision made{};
  session.amend([&](const Journal& journal) {
    const auto lock = recent_->catch_up(journal);
    const ApprovalRequest& before = request_with(*recent_, id);
    refuse_if_rejected(before);
    if (is_same_person(approver, before.requester)) {
      throw Error{Failure::denied, "request " + id + " is your own",
                  "ask someone else to approve it"};
    }
    made.request = before;
    made.request.approvals.push_back(approver);
    made.is_new =
        made.request.approved_by(current_approver) != before.approved_by(current_approver);
    if (!made.is_new) return;
    Json detail = Json::parse(evidence);
    detail["marks"] = approver.marks;
    append_decision(journal, event::approve, before, std::move(detail));
  });
  return made;
}

Decision Gate::reject(const Session& session, const std::string& id,
                      const std::string& evidence) const {
  Decision made{};
  session.amend([&](const Journal& journal) {
    const auto lock = recent_->catch_up(journal);
    made.request = request_with(*recent_, id);
    if (made.request.admitted) {
      throw Error{Failure::usage,
                  "request " + id + " was approved and has its indices, so it cannot be rejected",
                  "\"hbsign log\" shows what it has signed"};
    }
    made.is_new = !made.request.rejected_by;
    if (!made.is_new) return;
    const Json detail = Json::parse(evidence);
    made.request.rejected_by = detail.at("by").at("grant").get<std::string>();
    append_decision(journal, event::reject, made.request, detail);
  });
  return made;
}

}  // namespace hbsign::state
