#include "app/client/remote_signer.hpp"

#include "app/wire/request_json.hpp"
#include "app/wire/wire.hpp"
#include "core/sign/verification.hpp"

namespace hbsign::app {
namespace {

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

// A search, or the next tree of a key with several levels, is silent for as long as it takes.
bool may_take_long(const state::Order& order) {
  const std::optional<state::Tuning>& tuning = order.request().tuning;
  return (tuning && tuning->results.empty() && !tuning->accept_best) ||
         order.key().parameters.levels() > 1;
}

}  // namespace

RemoteSigner::RemoteSigner(Remote remote, const std::string& key, std::optional<double> wait,
                           BatchProgress progress)
    : remote_{std::move(remote)},
      key_{remote_.key(key)},
      progress_{std::move(progress)},
      wait_until_{std::chrono::steady_clock::now() +
                  std::chrono::ceil<std::chrono::milliseconds>(Seconds{wait.value_or(0)})} {}

state::Order RemoteSigner::prepare(state::Request request) {
  has_own_id_ = !request.id.empty();
  return {key_, std::move(request)};
}

EarlierTries RemoteSigner::earlier_tries(state::Order& order) {
  EarlierTries found;
  if (!has_own_id_) return found;
  for (const Json& line : call(order, Action::earlier_tries)) {
    found.reserved = member(line, "reserved") == true;
    found.items.push_back({bytes_in(line, "output_sha256"), bytes_in(line, "message_sha256")});
  }
  return found;
}

std::uint64_t RemoteSigner::dry_run(state::Order& order) {
  return whole_in(call(order, Action::dry_run).at(0), "approvals_needed");
}

state::ExportedJob RemoteSigner::export_job(state::Order& order) {
  const Json line = call(order, Action::export_job).at(0);
  state::job_from_json(text_in(line, "job"), "from the service");
  return {whole_in(line, "index"), text_in(line, "job")};
}

void RemoteSigner::sign(state::Order& order, const Release& release) {
  std::vector<state::Signed> all;
  for (const Json& line : call(order, Action::sign))
    all.push_back(verified_answer(order, all.size(), line));
  for (const state::Signed& made : all) release(made);
}

std::string RemoteSigner::how_to_resume(const state::Order& order) const {
  if (has_own_id_) return Signer::how_to_resume(order);
  if (needs_approvals_) return "the same call goes on where it stopped";
  return Signer::how_to_resume(order) + "; if it needed approvals, repeat it with no id";
}

std::vector<Json> RemoteSigner::call(state::Order& order, Action action) {
  const std::vector<state::Item>& items = order.request().items;
  Bytes attachments;
  Json manifest =
      request_to_json(order.request(), [&](ByteView file) { append(attachments, file); });
  manifest["retry_id"] = packed(order.request().id);
  manifest["asks_earlier"] = action == Action::earlier_tries;
  if (!has_own_id_) manifest["options"].erase("request-id");
  if (action == Action::dry_run) manifest["options"]["dry-run"] = Json::array();
  if (action == Action::export_job) manifest["options"]["export-job"] = Json::array();

  bool answered = false;
  const auto take = [&](std::size_t item, const Json& line) {
    if (text_in(line, "sha256") != to_hex(order.sha256(item)))
      throw changed_while_read(items[item].name);
    learn_range(key_, line);
    order.learn(key_, has_own_id_ ? order.request().id : text_in(line, "request_id"));
    answered = true;
    if (action == Action::sign) progress_(item + 1, items.size());
  };
  for (;;) {
    try {
      return remote_.post_call(Remote::path_of_key(key_.name) + "/sign", manifest, attachments,
                               items, action == Action::sign && may_take_long(order), take);
    } catch (const Error& error) {
      if (error.reason() != Reason::awaits_approval || answered) throw;
      await(error);
    }
  }
}

// Returns when the call is worth sending again, and throws `waiting` when the time is up.
void RemoteSigner::await(const Error& waiting) {
  const auto left = [&]() -> Seconds { return wait_until_ - std::chrono::steady_clock::now(); };
  needs_approvals_ = true;
  if (left().count() > 0)
    remote_.hooks().log(Level::note, std::string{waiting.what()} + "; waiting");
  bool decided = false;
  for (Seconds pause{0.25}; !decided; pause = std::min(pause * 1.5, Seconds{5})) {
    if (left().count() <= 0) throw Error{waiting};
    remote_.pause_for(std::min(pause, left()));
    try {
      remote_.get("/v1/approvals/" + percent_encoded(waiting.subject()), [&](const Json& line) {
        decided = line.contains("rejected_by") ||
                  list_at(line, "approved_by").size() >= whole_in(line, "quorum");
      });
    } catch (const Error& error) {
      if (error.failure() == Failure::usage) return;  // It has expired, so ask anew.
      if (error.failure() != Failure::retry) throw;
    }
  }
}

}  // namespace hbsign::app
