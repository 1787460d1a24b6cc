#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

Command program() {
  return {
      .name = "",
      .summary = "Sign firmware with LMS/HSS and XMSS/XMSS^MT",
      .description =
          "hbsign makes keys for the stateful hash-based signatures of RFC 8554 and RFC 8391, and "
          "signs and verifies with them. It can search for a counter that makes a signature "
          "cheaper to verify.\n\n"
          "Each signature spends one index of its key, and an index that signs twice lets anyone "
          "forge. Keys therefore live in a store that hands out each index once, watched by a "
          "witness that notices if the store is restored or copied. Never copy or restore either: "
          "to back up a key, use \"hbsign key split\".",
      .options = {{"--version", "", "Print the version, store format and kernel"}},
      .examples = {"hbsign keygen release", "hbsign sign --key release --tune 24 firmware.bin",
                   "hbsign verify --pub release.pub firmware.bin.tuned"},
      .run = nullptr};
}

}  // namespace

std::vector<Option> global_options() {
  return {
      {.name = "--store",
       .value_name = "FILE",
       .help = "The key store: an SQLite file or a postgresql:// URL "
               "(default: $XDG_DATA_HOME/hbsign/store.db)",
       .environment = "HBSIGN_STORE"},
      {.name = "--witness",
       .value_name = "FILE",
       .help = "What keeps the log and notices a restored store: a directory, a postgresql:// URL, "
               "s3://BUCKET/PREFIX or, for a "
               "PostgreSQL store, none (default: $XDG_STATE_HOME/hbsign/witness)",
       .environment = "HBSIGN_WITNESS"},
      {"--passphrase-file", "FILE",
       "Read the passphrase from this file (default: $HBSIGN_PASSPHRASE, or a prompt)"},
      {"--custodian", "NAME[=FILE]",
       "One of a key's custodians, whose passphrase is in FILE or is typed. Repeat it for each",
       Takes::many},
      {.name = "--hsm-module",
       .value_name = "FILE",
       .help = "The PKCS #11 library, for a key in an HSM; its PIN is given as a passphrase is",
       .environment = "HBSIGN_HSM_MODULE"},
      {.name = "--hsm-timeout",
       .value_name = "TIME",
       .help = "How long to wait for an HSM (default: 10m)",
       .environment = "HBSIGN_HSM_TIMEOUT"},
      {"--threads", "N", "Use at most this many threads (default: one a processor)"},
      {.name = "--device",
       .value_name = "DEVICE",
       .help = "Where keys are generated and counters searched (default: cpu)",
       .choices = {"cpu", "cuda"}},
      {.name = "--config",
       .value_name = "FILE",
       .help = "A project file in TOML, with default options for each command",
       .environment = "HBSIGN_CONFIG"},
      {"--experimental", "", "Allow the research variants, which follow no standard"},
      {"--json", "", "Print one JSON object a line, errors too"},
      {"--quiet", "", "Print only warnings and errors", Takes::one, false, {}, "-q"},
      {"--verbose", "", "Explain each step on standard error", Takes::one, false, {}, "-v"},
  };
}

std::vector<Command> all_commands() {
  std::vector<Command> commands{
      program(),
      keygen_command(),
      sign_command(),
      verify_command(),
      pubkey_command(),
      inspect_command(),
      status_command(),
      log_command(),
      audit_command(),
      init_command(),
      serve_command(),
      unlock_command(),
      approvals_command(),
      approve_command(),
      reject_command(),
      params_command(),
      estimate_command(),
      search_command(),
      {"key", "Back up, import, recover and retire keys", "", {}, {}, nullptr},
      key_split_command(),
      key_import_command(),
      key_advance_command(),
      key_recover_command(),
      key_witness_command(),
      key_pin_command(),
      key_passwd_command(),
      key_custodians_command(),
      key_retire_command()};
  for (Command& command : cert_commands()) commands.push_back(std::move(command));
  return commands;
}

}  // namespace hbsign::app
