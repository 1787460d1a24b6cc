#include "app/cli/changes.hpp"
#include "app/cli/output.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

int run_keygen(const Arguments& arguments) {
  const std::string name = arguments.required("NAME");
  const auto parameters = sign::ParameterSet::parse(arguments.text("--params").value_or("15/4"));
  check_allowed(arguments, parameters);
  const std::vector<std::string> allowed = allowed_formats(arguments);
  const sign::Resources resources = resources_from(arguments);
  sign::check_device(resources, parameters);

  const state::NewKey wanted{name, resources, author_from(arguments)};
  const std::optional<std::string> uri = arguments.text("--hsm");
  const state::NewPassphrase lock = uri ? nullptr : choose_lock(arguments, name);
  const state::Store store = open_or_create_store(arguments);
  state::check_new_name(store, name);
  const Output output{arguments.text("--pub").value_or(name + ".pub"), Content::text,
                      arguments.has("--force")};
  output.refuse_if_input(arguments);
  output.refuse_if_blocked();
  if (uri) {
    with_pin(arguments, name, [&](const state::Credentials& pin) {
      state::generate_in_hsm(store, wanted, *uri, parameters, allowed, pin);
    });
  } else {
    state::generate(store, wanted, parameters, allowed, lock);
  }
  const state::KeyInfo key = store.key(name).info();

  try {
    output.write(bytes_of(formats::to_pem(key.public_key)));
  } catch (const Error& error) {
    throw Error{error.failure(), error.what(),
                "the key is safe in the store; \"hbsign pubkey\" writes its public half"};
  }
  Json fields = key_fields(key);
  fields["public_key_file"] = output.path();
  fields["store"] = store_name(arguments);
  report(fields, {"Created key " + in_quotes(name) + ": " + parameters.name() + ", " +
                      counted(key.remaining(), "signature"),
                  "  fingerprint " + key.fingerprint(), "  " + key.describe_lock(),
                  "  in the store " + in_quotes(store_name(arguments)),
                  "  wrote " + in_quotes(output.path()),
                  "Back up the store now, but never its witness; the runbook says how."});
  return 0;
}

}  // namespace

Command keygen_command() {
  return {"keygen",
          "Create a key, and the store if it is missing",
          "A set is a name from \"hbsign params\", or HEIGHT/W for LMS with SHA-256, with commas "
          "between HSS levels. A key signs 2^HEIGHT times in all.",
          {key_name_argument,
           {"--params", "SET", "The parameter set (default: 15/4)"},
           {"--pub", "FILE", "Where the public key goes, as PEM (default: NAME.pub)"},
           {"--hsm", "URI", "Make the key in an HSM, as the object that this PKCS #11 URI names"},
           no_passphrase_option,
           quorum_option,
           formats_option(),
           note_option,
           force_option},
          {"hbsign keygen release", "hbsign keygen boot --params XMSS-SHA2_10_256 --formats image",
           "hbsign keygen nightly --params 10/4,10/4 --passphrase-file secret.txt",
           "hbsign keygen root --custodian ann --custodian bob --custodian eve --quorum 2",
           "hbsign keygen boot --hsm 'pkcs11:token=firmware;object=boot' --hsm-module vendor.so"},
          run_keygen};
}

}  // namespace hbsign::app
