#include "app/cli/changes.hpp"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "app/cli/terminal.hpp"
#include "app/wire/fields.hpp"

namespace hbsign::app {

std::string local_evidence() {
  const passwd* const user = getpwuid(geteuid());
  utsname system{};
  uname(&system);
  const Json by{{"user", user != nullptr ? user->pw_name : std::to_string(geteuid())},
                {"host", std::string{system.nodename}}};
  return json_line(Json::object({{"by", by}}));
}

state::Author author_from(const Arguments& arguments) {
  return state::Author{local_evidence(), arguments.text("--note").value_or("")};
}

void confirm_loss(const Arguments& arguments, const std::string& key,
                  const std::function<std::uint64_t()>& count) {
  const std::uint64_t lost = arguments.has("--yes") || isatty(STDERR_FILENO) == 0 ? 0 : count();
  if (lost == 0) return;
  const std::string question = "Give up " + std::to_string(lost) +
                               " of the unused indices of key " + in_quotes(key) + ", for good?";
  if (ask_yes_or_no(question).value_or(true)) return;
  throw Error{Failure::usage, "the answer was not yes, so nothing was changed",
              "answer \"y\" to go on, or add --yes"};
}

}  // namespace hbsign::app
