// What the `cert` commands share: reading their inputs, and signing and writing what they draft.
#pragma once

#include "app/cli/command.hpp"
#include "app/client/signer.hpp"

namespace hbsign::app {

struct Draft {
  std::string noun;
  Bytes body;
  std::string default_path;
  std::vector<Bytes> inputs = {};  // The content of each file that it was made from.
  std::vector<std::string> revoked_subjects = {};
  bool has_random_serial = false;
};

// The one object in a file, however it is spelled. Throws Error.
Bytes read_der(const std::string& path, const std::string& role);

// Gives the exit code. With the request id of an earlier call it writes that call's result.
int sign_draft(const Arguments& arguments, Signer& signer, const Draft& draft);

Option issuer_option();

// Adds those that sign_draft() reads. `output` describes the default path.
std::vector<Option> with_signing_options(std::vector<Option> options, const std::string& output);

}  // namespace hbsign::app
