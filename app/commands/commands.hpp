// One function a command, each in the file of its name.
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
Option key_name_argument();
Option key_option();
Option force_option();

}  // namespace hbsign::app
