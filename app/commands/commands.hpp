// One function a command, in the file of its name or of the job that it shares with others.
#pragma once

#include "app/cli/command.hpp"

namespace hbsign::app {

Command keygen_command();
Command sign_command();
Command verify_command();
Command pubkey_command();
Command inspect_command();

Command status_command();
Command log_command();
Command audit_command();
Command init_command();

Command serve_command();
Command unlock_command();
Command approvals_command();
Command approve_command();
Command reject_command();

Command params_command();
Command estimate_command();
Command search_command();

Command key_advance_command();
Command key_recover_command();
Command key_passwd_command();
Command key_custodians_command();
Command key_pin_command();
Command key_witness_command();
Command key_retire_command();
Command key_split_command();
Command key_import_command();

std::vector<Command> cert_commands();  // The group, then its members.
Command cert_issue_command();
Command cert_crl_command();

// Options that several commands share.
inline const Option key_name_argument{"NAME", "", "The key's name", Takes::one, true};
inline const Option key_option{.name = "--key",
                               .value_name = "NAME",
                               .help = "The key that signs",
                               .required = true,
                               .environment = "HBSIGN_KEY"};
inline const Option force_option{"--force", "", "Replace an output file that exists"};

inline Option output_option(const std::string& help, bool required = false) {
  return {"--output", "FILE", help, Takes::one, required, {}, "-o"};
}

}  // namespace hbsign::app
