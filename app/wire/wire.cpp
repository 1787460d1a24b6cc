#include "app/wire/wire.hpp"

namespace hbsign::app {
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
  Json line = error_fields(error);
  line["exit"] = static_cast<std::uint64_t>(failure);
  return line;
}

std::optional<Error> error_in(const Json& line) {
  const std::uint64_t exit = whole_at(line, "exit").value_or(0);
  if (exit == 0 || exit > static_cast<std::uint64_t>(Failure::waiting)) return std::nullopt;
  if (const auto id = text_at(line, "approval_id")) {
    return Error{Failure::waiting, text_in(line, "error"), text_in(line, "hint"),
                 Reason::awaits_approval, *id};
  }
  return Error{static_cast<Failure>(exit), text_in(line, "error"), text_in(line, "hint"),
               member(line, "locked") == true ? Reason::key_locked : Reason::other};
}

std::string text_in(const Json& object, const char* name) {
  return required_member(text_at(object, name), name);
}

std::uint64_t whole_in(const Json& object, const char* name) {
  return required_member(whole_at(object, name), name);
}

Bytes bytes_in(const Json& object, const char* name) {
  return required_member(from_hex(text_in(object, name)), name);
}

void learn_range(state::KeyInfo& key, const Json& result) {
  key.end_index = whole_in(result, "end_index");
  key.next_index = key.end_index - whole_in(result, "remaining");
  if (member(result, "reused") == true) key.reuse = state::Reuse::accepted;
}

Error unexpected_answer(const std::string& fault) {
  return {Failure::retry, "the service's answer " + fault,
          "check that --server names an hbsign service of this release"};
}

}  // namespace hbsign::app
