#include "app/client/remote_key.hpp"

#include <nlohmann/json.hpp>

#include "app/server/call.hpp"
#include "app/wire/wire.hpp"
#include "core/sign/verification.hpp"

namespace hbsign::app::service {
namespace {

state::KeyInfo fetch_key(Remote& remote, const std::string& name) {
  Json line;
  remote.get(Remote::path_of_key(name) + "/public", [&](const Json& answer) { line = answer; });
  const sign::ParameterSet parameters = sign::ParameterSet::parse(text_in(line, "params"));
  const std::uint64_t first = whole_in(line, "first_index");
  return {.name = name,
          .parameters = parameters,
          .public_key = PublicKey{parameters.scheme(), bytes_in(line, "public_key")},
          .formats = {},
          .range_id = text_in(line, "range"),
          .first_index = first,
          .next_index = first,
          .end_index = first};
}

state::Signed verified_answer(const state::Order& order, std::size_t item, const Json& line) {
  state::Signed made{item, {}, {}, {std::shared_ptr<void>{}, &order.envelope(item)}};
  made.signature.bytes = bytes_in(line, "signature");
  if (order.request().tuning) {
    const Bytes counter = bytes_in(line, "counter");
    if (counter.size() != counter_size) throw unexpected_answer("has no valid \"counter\"");
    made.binding = {Counter{read_big_endian(counter)}, whole_in(line, "trials"), {}};
  }
  const sign::Verdict verdict = sign::verify(order.key().public_key, made.signature.bytes,
                                             [&](const Sink& sink) { made.write_message(sink); });
  if (!verdict.valid) {
    throw Error{Failure::invalid,
                "the service's signature of " + in_quotes(order.request().items[item].name) +
                    " does not verify",
                "nothing was written; check that the service and this hbsign are of one release"};
  }
  made.signature.index = verdict.facts.value().index;
  made.signature.chain_steps = static_cast<std::uint32_t>(whole_in(line, "chain_steps"));
  return made;
}

}  // namespace

Option wait_option() {
  return {"--wait", "TIME", "With --server: stay this long for approvals, such as 30m"};
}

RemoteKey::RemoteKey(const Arguments& arguments, const std::string& name)
    : arguments_{arguments}, remote_{arguments}, info_{fetch_key(remote_, name)} {
  if (const auto seconds = arguments.duration("--wait")) {
    wait_until_ = std::chrono::steady_clock::now() +
                  std::chrono::milliseconds{static_cast<std::int64_t>(*seconds * 1000)};
  }
}

void RemoteKey::read_log(const Remote::Visit& visit) {
  remote_.get(Remote::path_of_key(info_.name) + "/log", visit);
}

Earlier RemoteKey::earlier(state::Order& order) {
  Earlier found;
  if (!arguments_.has("--request-id")) return found;
  for (const Json& line : call(order, /*asks_earlier=*/true)) {
    found.reserved = member(line, "reserved") == true;
    found.items.push_back({bytes_in(line, "output_sha256"), bytes_in(line, "message_sha256")});
  }
  return found;
}

std::uint64_t RemoteKey::rehearse(state::Order& order) {
  return whole_in(call(order, /*asks_earlier=*/false).at(0), "approvals_needed");
}

Outcome RemoteKey::sign(state::Order& order) {
  Outcome outcome;
  const std::vector<Json> lines = call(order, /*asks_earlier=*/false);
  for (std::size_t item = 0; item < lines.size(); ++item) {
    const Json& line = lines[item];
    if (arguments_.has("--export-job")) {
      state::job_from_json(text_in(line, "job"), "from the service");
      outcome.job = {whole_in(line, "index"), text_in(line, "job")};
    } else {
      outcome.signatures.push_back(verified_answer(order, item, line));
    }
  }
  return outcome;
}

std::vector<Json> RemoteKey::call(state::Order& order, bool asks_earlier) {
  const CallBody body{arguments_, order.request(), asks_earlier};
  const std::size_t items = order.request().items.size();
  const std::optional<state::Tuning>& tuning = order.request().tuning;
  const bool searches =
      tuning && tuning->results.empty() && !tuning->accept_best && !arguments_.has("--export-job");
  const bool may_build_a_tree = info_.parameters.levels() > 1;
  const bool may_take_long =
      (searches || may_build_a_tree) && !asks_earlier && !arguments_.has("--dry-run");
  std::vector<Json> lines;
  const auto take = [&](const Json& line) {
    if (lines.size() == items) throw unexpected_answer("has too many results");
    lines.push_back(line);
  };
  for (;;) {
    try {
      remote_.post(Remote::path_of_key(info_.name) + "/sign", body, take, Lines::some,
                   may_take_long);
      break;
    } catch (const Error& error) {
      if (error.reason() != Reason::awaits_approval) throw;
      needs_approvals_ = true;
      await(error);
    }
  }
  if (lines.size() != items) throw unexpected_answer("lacks a result");
  for (std::size_t item = 0; item < items; ++item) {
    const Json& line = lines[item];
    if (text_in(line, "sha256") != to_hex(order.sha256(item))) {
      throw changed_while_read(order.request().items[item].name);
    }
    info_.end_index = whole_in(line, "end_index");
    info_.next_index = info_.end_index - whole_in(line, "remaining");
    if (member(line, "reused") == true) info_.reuse = state::Reuse::accepted;
    order.learn(info_, arguments_.text("--request-id").value_or(text_in(line, "request_id")));
  }
  return lines;
}

// Returns when the call is worth sending again, and throws `waiting` when --wait is up.
void RemoteKey::await(const Error& waiting) {
  using Seconds = std::chrono::duration<double>;
  if (!wait_until_) throw Error{waiting};
  note(std::string{waiting.what()} + "; waiting");
  bool approved = false;
  for (Seconds pause{0.25}; !approved; pause = std::min(pause * 1.5, Seconds{5})) {
    const Seconds left = *wait_until_ - std::chrono::steady_clock::now();
    if (left.count() <= 0) throw Error{waiting};
    pause_for(std::min(pause, left));
    try {
      remote_.get("/v1/approvals/" + percent_encoded(waiting.subject()), [&](const Json& line) {
        approved = list_at(line, "approved_by").size() >= whole_in(line, "quorum");
      });
    } catch (const Error& error) {
      if (error.failure() == Failure::usage) return;  // It has expired, so ask anew.
      if (error.failure() != Failure::retry) throw;
    }
  }
}

}  // namespace hbsign::app::service
