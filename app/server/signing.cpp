#include "app/server/signing.hpp"

#include <future>

#include "app/server/answers.hpp"
#include "app/server/http/media_types.hpp"
#include "app/wire/earlier_tries.hpp"
#include "app/wire/wire.hpp"
#include "core/sign/batches.hpp"

namespace hbsign::app::server {
namespace {

Json result_line(const state::Order& order, std::size_t item, const Json& more) {
  Json line = Json::object({{"key", order.key().name},
                            {"reused", order.key().reuse != state::Reuse::none},
                            {"remaining", order.key().remaining()},
                            {"end_index", order.key().end_index},
                            {"file", order.request().items[item].name},
                            {"sha256", to_hex(order.sha256(item))},
                            {"request_id", order.callers_id()}});
  line.update(content_fields(order.envelope(item)));
  line.update(more);
  return line;
}

// The calls that release no signature.
void answer_question(const ReceivedCall& call, GrantedCall& granted, const Say& say) {
  Json fields;
  if (call.is_dry_run() && !call.asks_earlier()) {
    fields = {{"dry_run", true}, {"approvals_needed", granted.dry_run()}};
  } else if (!call.asks_earlier()) {
    const state::ExportedJob job = granted.export_job();
    fields = {{"index", job.index}, {"job", job.json}};
  }
  for (std::size_t item = 0; item < call.request().items.size(); ++item) {
    if (call.asks_earlier()) {
      const OutputHashes hashes = earlier_hashes(granted.order(), item);
      fields = {{"reserved", granted.order().is_reserved()},
                {"output_sha256", to_hex(hashes.output)},
                {"message_sha256", to_hex(hashes.message)}};
    }
    say(result_line(granted.order(), item, fields));
  }
}

void answer_with_file(Exchange& exchange, GrantedCall& granted) {
  const state::Request& request = granted.order().request();
  const bool appends_counter = formats::row_of(request.format).kind == formats::FormatKind::bare &&
                               granted.order().envelope(0).message.counter_at;
  if (request.items.size() > 1 || appends_counter) {
    throw HttpError{406, {Failure::usage, "this call makes more than one file", "accept JSON"}};
  }
  granted.sign([&](const state::Signed& made) {
    exchange.answer_in_pieces({{"Content-Type", file_type}},
                              [&](const Sink& sink) { made.write(sink); });
  });
}

std::size_t answer_order(Exchange& exchange, const ReceivedCall& call, GrantedCall& granted) {
  granted.prepare();
  if (call.releases_nothing()) {
    if (wants_file(exchange)) {
      throw HttpError{406, {Failure::usage, "this call makes no signed file", "accept JSON"}};
    }
    answer_lines(exchange, [&](const Say& say) { answer_question(call, granted, say); });
    return 0;
  }
  if (wants_file(exchange)) {
    answer_with_file(exchange, granted);
    return 1;
  }
  answer_lines(exchange, [&](const Say& say) {
    granted.sign([&](const state::Signed& made) {
      Json fields = signature_fields(made);
      Bytes certificate;
      if (call.issues()) made.write([&](ByteView piece) { append(certificate, piece); });
      fields[call.issues() ? "certificate" : "signature"] =
          to_hex(call.issues() ? certificate : made.signature.bytes);
      say(result_line(granted.order(), made.item, fields));
    });
  });
  return call.request().items.size();
}

}  // namespace

// A search gets a thread of its own, since a priority cannot be raised again.
std::size_t answer_call(Exchange& exchange, const ReceivedCall& call, GrantedCall& granted) {
  if (!call.request().tuning) return answer_order(exchange, call, granted);
  const auto at_low_priority = [&] {
    sign::lower_priority();
    return answer_order(exchange, call, granted);
  };
  return std::async(std::launch::async, at_low_priority).get();
}

}  // namespace hbsign::app::server
