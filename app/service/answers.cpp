#include "app/service/answers.hpp"

#include "app/service/wire.hpp"

namespace hbsign::app::service {
namespace {

unsigned http_status(const Error& error) {
  if (const auto* own = dynamic_cast<const HttpError*>(&error)) return own->status;
  switch (error.failure()) {
    case Failure::waiting:
      return 202;
    case Failure::invalid:
    case Failure::usage:
      return 400;
    case Failure::denied:
      return 403;
    case Failure::exhausted:
    case Failure::unsafe:
      return 409;
    case Failure::interrupted:
      return 503;
    default:
      return 500;
  }
}

}  // namespace

void answer_lines(Exchange& exchange, const std::function<void(const Say&)>& lines) {
  exchange.answer_in_pieces({{"Content-Type", "application/x-ndjson"}}, [&](const Sink& sink) {
    const Say say = [&](const Json& line) { sink(bytes_of(line.dump() + '\n')); };
    try {
      lines(say);
    } catch (const Error& error) {
      if (!exchange.answered()) throw;
      say(error_line(error));
    }
  });
}

unsigned answer_error(Exchange& exchange, const Error& error) {
  const unsigned status = http_status(error);
  Headers headers{{"Content-Type", "application/json"}};
  if (status == 401) headers["WWW-Authenticate"] = "Bearer";
  if (!exchange.answered()) exchange.answer(status, headers, error_line(error).dump() + '\n');
  return status;
}

}  // namespace hbsign::app::service
