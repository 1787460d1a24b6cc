#include "app/wire/certificate_form.hpp"

#include <nlohmann/json.hpp>

#include "app/wire/request_json.hpp"
#include "core/support/numbers.hpp"
#include "core/support/secret.hpp"
#include "formats/codec/armour.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

std::optional<std::string> text_in_form(const Json& form, const std::string& name) {
  std::optional<std::string> text = unpacked(member(form, name));
  if (!text && form.contains(name))
    throw malformed_call("has a wrong value for " + in_quotes(name));
  return text;
}

}  // namespace

formats::CertificateFields certificate_fields(const Json& form) {
  const auto start = text_in_form(form, "not_before");
  const auto end = text_in_form(form, "not_after");
  const auto days = text_in_form(form, "days");
  if (days && end) {
    throw Error{Failure::usage, "--days and --not-after both say when the certificate expires",
                "give one of them"};
  }
  formats::CertificateFields fields;
  fields.subject = text_in_form(form, "subject");
  fields.serial = random_bytes(16);
  fields.not_before = start ? formats::parse_time(*start) : std::time(nullptr);
  if (end) fields.not_after = formats::parse_time(*end);
  if (days) {
    const auto count =
        static_cast<std::time_t>(parse_number("--days", *days, 1, max_certificate_days));
    fields.not_after = fields.not_before + count * formats::seconds_per_day;
  }
  for (const Json& extension : list_at(form, "extensions"))
    fields.extensions.push_back(unpacked(extension).value_or(""));
  return fields;
}

formats::Applicant applicant_in(const Json& form, const Bytes& file, const std::string& name) {
  if (member(form, "subject_key") != true)
    return {.request = one_der_object(file, "the request " + in_quotes(name))};
  const std::optional<std::string> scheme = text_in_form(form, "scheme");
  return {.key_file = file,
          .scheme = scheme ? std::optional{formats::scheme_named(*scheme)} : std::nullopt};
}

Bytes one_der_object(ByteView file, const std::string& what) {
  std::vector<formats::Block> blocks = formats::unarmour(file, what);
  if (blocks.size() == 1) return std::move(blocks.front().bytes);
  throw Error{Failure::usage, what + " holds several PEM blocks",
              "keep only the one that is meant"};
}

Bytes drafted_for(const std::string& name, const std::function<Bytes()>& draft) try {
  Bytes body = draft();
  if (!formats::contains_pem(body)) return body;
  throw Error{Failure::usage, "it would have a PEM block inside it",
              "take it out of the subject or extension: other tools would read it instead"};
} catch (const Error& error) {
  throw Error{error.failure(), "no certificate for " + in_quotes(name) + ": " + error.what(),
              error.hint()};
}

}  // namespace hbsign::app
