#include "app/server/answers.hpp"

#include <nlohmann/json.hpp>

#include "app/server/http/media_types.hpp"
#include "app/wire/wire.hpp"

namespace hbsign::app::server {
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

// What the store and its witness say may name where they are, so only the operator hears it.
bool is_for_operator(const Error& error) {
  return dynamic_cast<const HttpError*>(&error) == nullptr &&
         (error.failure() == Failure::unsafe || error.failure() == Failure::retry ||
          error.reason() == Reason::store_setup);
}

Error for_caller(const Error& error) {
  if (!is_for_operator(error)) return error;
  const std::string hint = "its operator finds the cause in the service's own log";
  if (error.failure() == Failure::unsafe) {
    return {Failure::unsafe, "the key is frozen, or the service's store is damaged", hint};
  }
  return {error.failure(), "the service cannot use its store, disk or HSM", hint};
}

}  // namespace

void answer_lines(Exchange& exchange, const std::function<void(const Say&)>& lines) {
  std::exception_ptr failure;
  exchange.answer_in_pieces({{"Content-Type", lines_type}}, [&](const Sink& sink) {
    const Say say = [&](const Json& line) { sink(bytes_of(json_line(line) + '\n')); };
    try {
      lines(say);
    } catch (const Error& error) {
      if (!exchange.answered()) throw;
      failure = std::current_exception();
      say(error_line(for_caller(error)));
    }
  });
  if (failure) std::rethrow_exception(failure);
}

unsigned answer_error(Exchange& exchange, const Error& error, const Hooks& hooks) {
  const unsigned status = http_status(error, wants_file(exchange));
  const bool matters =
      status == 401 || status == 403 || status == 409 || status >= 500 || is_for_operator(error);
  const std::string more = is_for_operator(error) || status == 409 ? error.hint() : error.subject();
  hooks.log(matters ? Level::note : Level::detail, "answered " + std::to_string(status) + ": " +
                                                       error.what() +
                                                       (more.empty() ? "" : "; " + more));

  Headers headers{{"Content-Type", "application/json"}};
  if (status == 401) headers["WWW-Authenticate"] = "Bearer";
  if (!exchange.answered())
    exchange.answer(status, headers, json_line(error_line(for_caller(error))) + '\n');
  return status;
}

}  // namespace hbsign::app::server
