// What a caller of `cert issue` asks for, beside the requests themselves, and its JSON form.
#pragma once

#include <functional>

#include "core/support/json.hpp"
#include "formats/x509/certificate.hpp"

namespace hbsign::app {

inline constexpr std::uint64_t max_certificate_days = 3'000'000;

// The form's members are "subject", "days", "not_before", "not_after" and "extensions", as the
// options of `cert` have them, and may all be missing. The serial is random. Throws Error.
formats::CertificateFields certificate_fields(const Json& form);

// The file is a public key if the form has "subject_key": true, and otherwise a request. Its name
// is for messages. Throws Error.
formats::Applicant applicant_in(const Json& form, const Bytes& file, const std::string& name);

// The one object in a file, however it is spelled. `what` names the file. Throws Error.
Bytes one_der_object(ByteView file, const std::string& what);

// Calls `draft`, and says of an Error that it is about this file.
Bytes drafted_for(const std::string& name, const std::function<Bytes()>& draft);

}  // namespace hbsign::app
