#include "app/server/signing.hpp"

#include <nlohmann/json.hpp>

#include <sys/resource.h>

#include <future>

#include "app/cli/sign_outputs.hpp"
#include "app/server/answers.hpp"
#include "app/server/http/media_types.hpp"
#include "app/wire/wire.hpp"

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

Json result_line(const GrantedCall& granted, std::size_t item) {
  const state::Order& order = granted.order();
  return Json::object({{"key", order.key().name},
                       {"reused", order.key().reuse != state::Reuse::none},
                       {"remaining", order.key().remaining()},
                       {"end_index", order.key().end_index},
                       {"file", order.request().items[item].name},
                       {"sha256", to_hex(order.sha256(item))},
                       {"request_id", granted.id()}});
}

Json signature_line(const GrantedCall& granted, const state::Signed& made) {
  Json line = result_line(granted, made.item);
  line["index"] = made.index();
  line["chain_steps"] = std::uint64_t{made.signature.chain_steps};
  if (made.binding) {
    Bytes counter;
    append_big_endian(counter, static_cast<std::uint64_t>(made.binding->counter), counter_size);
    line["counter"] = to_hex(counter);
    line["trials"] = made.binding->trials;
  }
  line["signature"] = to_hex(made.signature.bytes);
  return line;
}

// Hashes only, since no signature is released but by Session::sign().
Json earlier_line(const GrantedCall& granted, std::size_t item) {
  const std::optional<state::Signed> made = granted.order().earlier(item);
  const OutputHashes hashes = made ? hashes_of(*made) : OutputHashes{};
  Json line = result_line(granted, item);
  line["reserved"] = granted.order().is_reserved();
  line["output_sha256"] = to_hex(hashes.output);
  line["message_sha256"] = to_hex(hashes.message);
  return line;
}

std::size_t answer_order(Exchange& exchange, const ReceivedCall& call, GrantedCall& granted) {
  const std::size_t items = call.request().items.size();
  const bool as_file = wants_file(exchange);
  if (as_file && (call.asks_earlier() || call.is_dry_run() || call.exports_job())) {
    throw HttpError{406, {Failure::usage, "this call makes no signed file", "accept JSON"}};
  }
  if (call.asks_earlier()) {
    answer_lines(exchange, [&](const Say& say) {
      for (std::size_t item = 0; item < items; ++item) say(earlier_line(granted, item));
    });
    return 0;
  }
  if (call.is_dry_run()) {
    const std::uint64_t approvals_needed = granted.rehearse();
    answer_lines(exchange, [&](const Say& say) {
      for (std::size_t item = 0; item < items; ++item) {
        Json line = result_line(granted, item);
        line["dry_run"] = true;
        line["approvals_needed"] = approvals_needed;
        say(line);
      }
    });
    return 0;
  }
  if (call.exports_job()) {
    const state::ExportedJob job = granted.export_job();
    Json line = result_line(granted, 0);
    line["index"] = job.index;
    line["job"] = job.json;
    answer_lines(exchange, [&](const Say& say) { say(line); });
    return 0;
  }
  if (!as_file) {
    answer_lines(exchange, [&](const Say& say) {
      granted.sign([&](const state::Signed& made) { say(signature_line(granted, made)); });
    });
    return items;
  }
  const bool appends_counter =
      formats::row_of(call.request().format).kind == formats::FormatKind::bare &&
      granted.order().envelope(0).message().counter_at;
  if (items > 1 || appends_counter) {
    throw HttpError{406, {Failure::usage, "this call makes more than one file", "accept JSON"}};
  }
  granted.sign([&](const state::Signed& made) {
    exchange.answer_in_pieces({{"Content-Type", file_type}},
                              [&](const Sink& sink) { made.write(sink); });
  });
  return items;
}

}  // namespace

std::size_t answer_call(Exchange& exchange, const ReceivedCall& call, GrantedCall& granted) {
  std::size_t signatures = 0;
  const auto work = [&] {
    granted.prepare();
    signatures = answer_order(exchange, call, granted);
  };
  try {
    call.request().tuning ? at_low_priority(work) : work();
  } catch (const Error& error) {
    // The caller knows the id without its grant.
    std::string cause = std::string{error.what()};
    const std::size_t at = cause.find(in_quotes(granted.logged_id()));
    if (at == cause.npos) throw;
    cause.replace(at + 1, granted.logged_id().size(), granted.id());
    throw Error{error.failure(), cause, error.hint()};
  }
  return signatures;
}

}  // namespace hbsign::app::service
