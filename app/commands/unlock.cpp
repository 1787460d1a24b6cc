#include "app/cli/passphrase.hpp"
#include "app/cli/report.hpp"
#include "app/cli/signers.hpp"
#include "app/commands/commands.hpp"
#include "app/wire/wire.hpp"

namespace hbsign::app {
namespace {

state::Custody custody_in(const Json& progress) {
  state::Custody custody{{}, whole_in(progress, "quorum")};
  for (const Json& element : list_at(progress, "custodians")) {
    const std::string name = as_text(element).value_or("");
    custody.custodians.push_back({name, bytes_in(member(progress, "scrypt"), name.c_str())});
  }
  return custody;
}

int run_unlock(const Arguments& arguments) {
  const std::string key = arguments.required("--key");
  arguments.required("--custodian");
  Remote remote = remote_from(arguments);
  const std::string path = Remote::path_of_key(key) + "/unlock";
  Json progress = remote.get(path).back();

  const state::Custody custody = custody_in(progress);
  const std::vector<CustodianOption> present = custodians_of(arguments, "--custodian");
  custody.check_present(key, names_of(present));
  for (const CustodianOption& one : present) {
    if (member(progress, "locked") != true) break;
    // scrypt runs here, so that the service never learns a passphrase.
    const std::vector<state::PassphraseKey> derived =
        state::derive_keys({{custody.named(key, one.name), one.passphrase(key)}}, 1);
    progress =
        remote.post(path + "?custodian=" + percent_encoded(one.name), derived.front().key).back();
  }

  progress.erase("scrypt");
  const std::string so_far = std::to_string(list_at(progress, "present").size()) + " of the " +
                             counted(custody.quorum, "custodian") + " that it needs";
  report(progress, {"Key " + in_quotes(key) +
                    (member(progress, "locked") == true ? " is still locked, with " + so_far
                                                        : " is unlocked")});
  return 0;
}

}  // namespace

Command unlock_command() {
  return {
      "unlock",
      "Give a custodian's part to a service, which signs once it has a quorum's",
      "Name the custodian with --custodian. Each may call from a machine of their own, within an "
      "hour of the others. The token needs the right \"unlock\".",
      with_server_options({{"--key", "NAME", "The key that is locked", Takes::one, true}}),
      {"hbsign unlock --server https://sign.example.com --key root --custodian security"},
      run_unlock};
}

}  // namespace hbsign::app
