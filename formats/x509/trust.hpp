// Verdicts by trusted roots in place of a key. libcrypto validates the path (RFC 5280, Section 6).
#pragma once

#include <ctime>

#include "formats/verify.hpp"

namespace hbsign::formats {

enum class Purpose { any, code_signing, email };

// Certificates and lists are DER.
struct Trust {
  // A path ends in one that is self-signed, or whose trust settings say so, and may use the others.
  std::vector<Bytes> certificates;
  std::vector<Bytes> lists = {};        // If there is any, every issuer needs a current one.
  std::optional<std::time_t> at = {};   // Or else now.
  std::optional<Purpose> purpose = {};  // Or else code signing for cms, and any for x509.

  // Takes certificates and lists from one file, as RAUC's keyring holds them. Throws Error.
  void add_keyring(ByteView file, const std::string& subject);
};

// Each certificate, or each revocation list, in a file that holds nothing else. Never empty.
// Throws Error, which calls the file `subject`.
std::vector<Bytes> read_certificates(ByteView file, const std::string& subject);
std::vector<Bytes> read_revocation_lists(ByteView file, const std::string& subject);

// As read_certificates(), but a chain is refused: it does not say which of its links is meant.
std::vector<Bytes> read_certificates_to_revoke(ByteView file, const std::string& subject);

// What stands against a certificate in `file`, such as `the certificate of "CN=A" expired on ...`.
// Nothing if each is valid at some time from `from` to `until`, or if there are none.
std::optional<std::string> doubt_about_dates(ByteView file, std::time_t from, std::time_t until);

// For a verdict by one key, which came from `key_file`. Throws Error (invalid) if that is a
// certificate which is not valid now, or if an x509 `file` is one. A certificate of that very key
// vouches for nothing else, so its own signature can be checked at any time.
void check_dates(Format format, ByteView key_file, const PublicKey& key, const Source& file);

// As verify() with a key, for cms and x509. An x509 file holds the certificate, and after it any
// of its chain. If the signature on the file is a classical one, `params` is left empty.
Verified verify(Format format, const Trust& trust, const Source& file,
                const VerifyOptions& options = {});

}  // namespace hbsign::formats
