#include "app/server/answers.hpp"

#include <nlohmann/json.hpp>

#include "app/server/http/media_types.hpp"
#include "app/wire/wire.hpp"

namespace hbsign::app::service {
namespace {

unsigned http_status(const Error& error, bool for_file) {
  if (const auto* own = dynamic_cast<const HttpError*>(&error)) return own->status;
  switch (error.failure()) {
    case Failure::waiting:
      return for_file ? 423 : 202;  // With a 2xx status, curl saves the answer as the file.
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

Error for_caller(const Error& error) {
  if (!is_for_operator(error)) return error;
  const std::string hint = "its operator finds the cause in the service's own log";
  if (error.failure() == Failure::unsafe) {
    return {Failure::unsafe, "the key is frozen, or the service's store is damaged", hint};
  }
  return {error.failure(), "the service cannot use its store or disk", hint};
}

}  // namespace

bool is_for_operator(const Error& error) {
  return dynamic_cast<const HttpError*>(&error) == nullptr &&
         (error.failure() == Failure::unsafe || error.failure() == Failure::retry ||
          error.reason() == Reason::store_setup);
}

void answer_lines(Exchange& exchange, const std::function<void(const Say&)>& lines) {
  exchange.answer_in_pieces({{"Content-Type", lines_type}}, [&](const Sink& sink) {
    const Say say = [&](const Json& line) { sink(bytes_of(json_line(line) + '\n')); };
    try {
      lines(say);
    } catch (const Error& error) {
      if (!exchange.answered()) throw;
      note("broke an answer off: " + std::string{error.what()});
      say(error_line(for_caller(error)));
    }
  });
}

unsigned answer_error(Exchange& exchange, const Error& error) {
  const unsigned status = http_status(error, wants_file(exchange));
  Headers headers{{"Content-Type", "application/json"}};
  if (status == 401) headers["WWW-Authenticate"] = "Bearer";
  if (!exchange.answered())
    exchange.answer(status, headers, json_line(error_line(for_caller(error))) + '\n');
  return status;
}

}  // namespace hbsign::app::service
