#include "app/server/issuing.hpp"

#include "app/server/identity/caller.hpp"
#include "app/wire/certificate_form.hpp"

namespace hbsign::app::server {
namespace {

// Any classical key serves for a trial. This is Ed25519's base point, as RFC 8410 encodes a key.
constexpr const char* trial_key =
    "302a300506032b6570032100"
    "5866666666666666666666666666666666666666666666666666666666666666";

formats::CertificateFields granted_fields(const Json& form, const Grant& grant) {
  formats::CertificateFields fields = certificate_fields(form);
  fields.extensions = grant.extensions;
  fields.most_default_days = static_cast<std::time_t>(grant.max_days);
  fields.never_ca = true;
  return fields;
}

}  // namespace

void check_issuing_call(const ReceivedCall& call, const Grant& grant) {
  const Json& form = call.certificate_form();
  const auto allow = [&](bool holds, const std::string& fault) {
    if (!holds) throw not_allowed("grant " + in_quotes(grant.name) + " " + fault);
  };
  allow(!form.contains("ca") && !form.contains("path_length"),
        "does not issue a CA's certificate, nor does any other");
  allow(!form.contains("serial"), "leaves the serial number to the service");
  const std::string issuer = to_hex(sha256(grant.issuer_certificate));
  allow(text_at(form, "issuer_sha256").value_or(issuer) == issuer,
        "issues under another certificate than --issuer");

  const formats::CertificateFields asked = certificate_fields(form);
  for (const std::string& extension : asked.extensions) {
    allow(std::ranges::count(grant.extensions, extension) > 0,
          "does not give the extension " + in_quotes(extension));
  }
  const auto most_days = static_cast<std::time_t>(grant.max_days);
  const std::time_t end = asked.not_after.value_or(
      asked.not_before + std::min(most_days, formats::leaf_days) * formats::seconds_per_day);
  allow(
      end - std::min(asked.not_before, std::time(nullptr)) <= most_days * formats::seconds_per_day,
      "allows at most " + std::to_string(most_days) + " days, from now or from an earlier start");
}

state::Request draft_certificates(const ReceivedCall& call, const Grant& grant,
                                  const PublicKey& key) {
  const Json& form = call.certificate_form();
  const Sha256Digest form_hash = sha256(bytes_of(json_line(form)));
  state::Request request{.format = formats::Format::x509};
  request.options.as_pem = member(form, "der") != true;
  for (const state::Item& item : call.request().items) {
    if (item.content->size() > formats::max_certificate_size)
      throw malformed_call("has too large a request");
    Bytes file = read_all(*item.content);
    const formats::Applicant applicant = applicant_in(form, file, item.name);
    Bytes body = drafted_for(item.name, [&] {
      return issued_body(key, grant.issuer_certificate, applicant, granted_fields(form, grant));
    });
    append(file, form_hash);
    request.items.push_back({item.name, std::make_shared<MemorySource>(std::move(body)),
                             sha256(file), /*has_random_serial=*/true});
  }
  return request;
}

void check_issuing_grants(const Policy& policy, const state::KeyInfo& key) {
  const formats::Applicant applicant{.key_file = from_hex(trial_key).value()};
  for (const Grant& grant : policy.grants) {
    if (!grant.may(Right::issue, key.name)) continue;
    try {
      if (!may_sign(key, formats::Format::x509))
        throw Error{Failure::usage, "the key is limited to other formats", "use another key"};
      issued_body(key.public_key, grant.issuer_certificate, applicant,
                  granted_fields(Json::object({{"subject", "CN=Trial"}}), grant));
    } catch (const Error& error) {
      throw Error{Failure::usage,
                  "in the policy, grant " + in_quotes(grant.name) + " cannot issue with key " +
                      in_quotes(key.name) + ": " + error.what(),
                  "check its \"keys\", \"issuer_file\" and \"extensions\""};
    }
  }
}

}  // namespace hbsign::app::server
