#include "app/cli/local_signer.hpp"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "app/cli/interrupt.hpp"
#include "app/cli/store_access.hpp"
#include "app/cli/terminal.hpp"

namespace hbsign::app {
namespace {

std::string local_evidence() {
  const passwd* const user = getpwuid(geteuid());
  utsname system{};
  uname(&system);
  const Fields by{{"user", user != nullptr ? user->pw_name : std::to_string(geteuid())},
                  {"host", std::string{system.nodename}}};
  return json_line(Json::object({{"by", json_of(by)}}));
}

bool offer_best_so_far(const sign::SearchProgress& progress) {
  forget_interrupt();
  const std::optional<Secret> answer =
      ask("Stopped: after " + std::to_string(progress.next) + " trials the best needs " +
              std::to_string(progress.chain_steps) + " chain steps. Sign with it? [y/N] ",
          Echo::on);
  return answer && (text_of(*answer).starts_with('y') || text_of(*answer).starts_with('Y'));
}

}  // namespace

state::Order LocalSigner::prepare(state::Request request) {
  return key_.prepare(
      std::move(request),
      {.resources = resources_, .evidence = local_evidence(), .settle = offer_best_so_far});
}

EarlierTries LocalSigner::earlier_tries(state::Order& order) {
  EarlierTries found{order.is_reserved()};
  for (std::size_t item = 0; item < order.request().items.size(); ++item)
    found.items.push_back(earlier_hashes(order, item));
  return found;
}

std::uint64_t LocalSigner::dry_run(state::Order&) {
  unlock(arguments_, key_);
  return 0;
}

state::ExportedJob LocalSigner::export_job(state::Order& order) {
  return unlock(arguments_, key_).export_job(order);
}

void LocalSigner::sign(state::Order& order, const Release& release) {
  unlock(arguments_, key_).sign(order, release);
}

}  // namespace hbsign::app
