// Distinguished names as text, by RFC 4514.
#pragma once

#include <string>

#include "formats/codec/asn1.hpp"

namespace hbsign::formats {

// See CertificateFields::subject. Throws Error.
asn1::Owned<X509_NAME> parse_name(const std::string& text);

// Leaves UTF-8 as it is. Throws Error.
std::string name_text(const X509_NAME* name);

}  // namespace hbsign::formats
