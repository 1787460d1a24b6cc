#include "app/service/signing.hpp"

#include <sys/resource.h>

#include <future>

#include "app/cli/hints.hpp"
#include "app/cli/interrupt.hpp"
#include "app/service/approvals.hpp"
#include "app/service/wire.hpp"

namespace hbsign::app::service {
namespace {

constexpr int search_niceness = 10;

// Linux keeps a priority for each thread, which its own threads inherit and which cannot be raised
// again. So a search gets a thread of its own.
void at_low_priority(const std::function<void()>& work) {
  std::async(std::launch::async, [&] {
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + search_niceness);
    work();
  }).get();
}

std::string id_of(const ReceivedCall& call, const Grant& grant) {
  if (!call.request().id.empty()) return call.request().id;
  if (grant.approvals > 0) return call.derived_id();  // The same call must find its approvals.
  return call.retry_id().empty() ? "auto-" + unique_name() : call.retry_id();
}

void check_counters(const state::Order& order, const Grant& grant) {
  for (std::size_t item = 0; grant.max_security_counter && item < order.request().items.size();
       ++item) {
    const std::uint64_t counter = order.envelope(item).facts().security_counter.value_or(0);
    if (counter <= *grant.max_security_counter) continue;
    throw not_allowed("grant " + in_quotes(grant.name) + " allows security counters up to " +
                      std::to_string(*grant.max_security_counter) + ", and " +
                      in_quotes(order.request().items[item].name) + " has " +
                      std::to_string(counter));
  }
}

Json result_line(const state::Order& order, std::size_t item, std::uint64_t index,
                 const std::string& id) {
  return Json::object({{"key", order.key().name},
                       {"reused", order.key().reuse != state::Reuse::none},
                       {"index", index},
                       {"remaining", order.key().remaining()},
                       {"end_index", order.key().end_index},
                       {"file", order.request().items[item].name},
                       {"sha256", to_hex(order.sha256(item))},
                       {"request_id", id}});
}

Json signature_line(const state::Order& order, const state::Signed& made, const std::string& id) {
  Json line = result_line(order, made.item, made.index(), id);
  line.add("chain_steps", std::uint64_t{made.signature.chain_steps});
  if (made.binding) {
    Bytes counter;
    append_big_endian(counter, static_cast<std::uint64_t>(made.binding->counter), counter_size);
    line.add("counter", to_hex(counter));
    line.add("trials", made.binding->trials);
  }
  line.add("signature", to_hex(made.signature.bytes));
  return line;
}

std::size_t answer_order(Exchange& exchange, const ReceivedCall& call,
                         const state::Session& session, state::Order& order,
                         const std::string& id) {
  const std::size_t items = order.request().items.size();
  if (call.only_if_reserved() && !order.is_reserved()) {
    answer_lines(exchange, [](const Say&) {});
    return 0;
  }
  if (call.exports_job()) {
    const state::ExportedJob job = session.export_job(order);
    Json line = result_line(order, 0, job.index, id);
    line.add("job", job.json);
    answer_lines(exchange, [&](const Say& say) { say(line); });
    return 0;
  }
  if (exchange.header("Accept") != file_type) {
    answer_lines(exchange, [&](const Say& say) {
      session.sign(order, [&](const state::Signed& made) { say(signature_line(order, made, id)); });
    });
    return items;
  }
  const bool appends_counter =
      formats::row_of(order.request().format).shape == formats::Shape::bare &&
      order.envelope(0).message().counter_at;
  if (items > 1 || appends_counter) {
    throw HttpError{406, {Failure::usage, "this call makes more than one file", "accept JSON"}};
  }
  session.sign(order, [&](const state::Signed& made) {
    exchange.answer_in_pieces({{"Content-Type", file_type}},
                              [&](const Sink& sink) { made.write(sink); });
  });
  return items;
}

}  // namespace

const Grant& grant_for(const Caller& caller, const std::string& key,
                       const state::Request& request) {
  const Grant& grant = caller.grant_to(Right::sign, key, std::string{name_of(request.format)});
  if (request.tuning && !request.tuning->seconds &&
      request.tuning->trials > std::uint64_t{1} << grant.max_tune) {
    throw not_allowed("grant " + in_quotes(grant.name) + " allows at most --tune " +
                      std::to_string(grant.max_tune));
  }
  return grant;
}

std::size_t answer_call(Exchange& exchange, const ReceivedCall& call, const Caller& caller,
                        const ServedKey& served, const sign::Resources& resources) {
  const std::string& key = served.key.info().name;
  state::Request request = call.request();
  const Grant& grant = grant_for(caller, key, request);
  const std::string id = id_of(call, grant);
  const std::string whole_id = request.id = grant.name + "/" + id;
  const state::Terms terms = terms_of(caller, grant, key);
  request.evidence = evidence_of(caller, grant);
  request.admit = [&](const state::Admission& admission) {
    return served.gate.admit(admission, terms);
  };
  request.resources = resources;
  request.resources.progress = nullptr;
  const bool searches = request.tuning.has_value();
  if (request.tuning) {
    request.tuning->trials_asked = request.tuning->trials;
    request.tuning->trials = std::min(request.tuning->trials, std::uint64_t{1} << grant.max_tune);
    request.resources.stop_requested = [&] { return interrupted() || exchange.peer_left(); };
  }

  std::size_t signatures = 0;
  const auto work = [&] {
    state::Order order = served.key.prepare(std::move(request));
    check_counters(order, grant);
    signatures = answer_order(exchange, call, served.session.value(), order, id);
  };
  try {
    searches ? at_low_priority(work) : work();
  } catch (const Error& error) {
    // The caller knows the id without its grant.
    std::string cause = cause_for(error);
    const std::size_t at = cause.find(in_quotes(whole_id));
    if (at == cause.npos) throw;
    throw Error{error.failure(), cause.erase(at + 1, grant.name.size() + 1), hint_for(error)};
  }
  return signatures;
}

}  // namespace hbsign::app::service
