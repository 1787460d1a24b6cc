// What the `cert` commands share: reading their inputs, and signing and writing what they draft.
#pragma once

#include "app/cli/output_files.hpp"
#include "app/client/signer.hpp"
#include "app/wire/certificate_form.hpp"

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

// The options that say what a certificate holds, in their JSON form and as fields. Both throw
// Error.
Json certificate_form(const Arguments& arguments);
formats::CertificateFields fields_from(const Arguments& arguments);

std::string request_id_from(const Arguments& arguments);  // Empty if there is none. Throws Error.
Output claim_output(const Arguments& arguments, OutputFiles& files,
                    const std::string& default_path);

// `result` has the members of a service's answer.
void report_written(const Draft& draft, const Output& output, const Json& result);

// Signs all or none, and gives the exit code. With the request id of an earlier call it writes that
// call's results. No output may be one of the `inputs`.
int sign_drafts(const Arguments& arguments, Signer& signer, const std::vector<Draft>& drafts,
                const std::vector<std::string>& inputs = {});

inline const Option extension_option{"--extension", "NAME=VALUE",
                                     "Add or replace an extension, written as for openssl -addext",
                                     Takes::many};

// Adds those that sign_drafts() reads. `output` describes the default path.
std::vector<Option> with_signing_options(std::vector<Option> options, const std::string& output);
std::vector<Option> with_certificate_options(std::vector<Option> options, const std::string& days);

}  // namespace hbsign::app
