// A key of the store, for commands that need no more than its public half or one signature.
#pragma once

#include "app/cli/command.hpp"
#include "core/support/public_key.hpp"

namespace hbsign::app {

// Needs neither passphrase nor witness.
PublicKey stored_public_key(const Arguments& arguments, const std::string& name);

// Reserves, signs, verifies and records the to-be-signed part of a certificate or request.
// `output` is the file name for the log.
struct CertificateSignature {
  Bytes bytes;
  std::uint64_t index;
  std::uint64_t remaining;
};
CertificateSignature sign_certificate(const Arguments& arguments, const std::string& name,
                                      ByteView to_be_signed, const std::string& output);

}  // namespace hbsign::app
