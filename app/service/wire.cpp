#include "app/service/wire.hpp"

namespace hbsign::app::service {
namespace {

template <typename Wanted>
Wanted required_member(std::optional<Wanted> value, const char* name) {
  if (!value) throw unexpected_answer("has no valid " + in_quotes(name));
  return std::move(*value);
}

}  // namespace

Json error_line(const Error& error) {
  // It is the service that was interrupted, and not its caller.
  const Failure failure =
      error.failure() == Failure::interrupted ? Failure::retry : error.failure();
  Json line = json_of(error_fields(error));
  line.add("exit", static_cast<std::uint64_t>(failure));
  return line;
}

std::optional<Error> error_in(const Json& line) {
  const std::uint64_t exit = line["exit"].whole().value_or(0);
  if (exit == 0 || exit > static_cast<std::uint64_t>(Failure::waiting)) return std::nullopt;
  if (const auto id = line["approval_id"].text()) {
    return Error{Failure::waiting, text_in(line, "error"), text_in(line, "hint"),
                 Reason::awaits_approval, *id};
  }
  return Error{static_cast<Failure>(exit), text_in(line, "error"), text_in(line, "hint")};
}

Fields fields_in(const Json& object) {
  Fields fields;
  for (const std::string& name : object.names()) {
    const Json& value = object[name];
    if (const auto flag = value.flag()) fields.emplace_back(name, *flag);
    if (const auto whole = value.whole()) fields.emplace_back(name, *whole);
    if (const auto text = value.text()) fields.emplace_back(name, *text);
    if (const auto texts = value.texts()) fields.emplace_back(name, *texts);
  }
  return fields;
}

std::string text_in(const Json& object, const char* name) {
  return required_member(object[name].text(), name);
}

std::uint64_t whole_in(const Json& object, const char* name) {
  return required_member(object[name].whole(), name);
}

Bytes bytes_in(const Json& object, const char* name) {
  return required_member(from_hex(text_in(object, name)), name);
}

Error unexpected_answer(const std::string& fault) {
  return {Failure::retry, "the service's answer " + fault,
          "check that --server names an hbsign service of this release"};
}

}  // namespace hbsign::app::service
