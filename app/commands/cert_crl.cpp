#include "app/cli/checking.hpp"
#include "app/cli/signers.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/cert_signing.hpp"
#include "app/commands/commands.hpp"
#include "formats/x509/certificate.hpp"

namespace hbsign::app {
namespace {

constexpr std::time_t list_days = 365;

formats::ListFields list_fields_from(const Arguments& arguments) {
  const std::optional<std::string> previous = arguments.text("--previous");
  if (arguments.has("--first") + arguments.has("--from-log") + previous.has_value() != 1) {
    throw Error{Failure::usage, "a list needs either --first or --previous, or else --from-log",
                "name the issuer's last list with --previous, or give --first if there is none"};
  }
  const std::optional<std::string> next = arguments.text("--next-update");
  formats::ListFields fields;
  if (previous) fields.previous = read_der(*previous, "previous list");
  fields.revoked = read_each(arguments.all("--revoke"), "certificate file",
                             formats::read_certificates_to_revoke);
  fields.this_update = std::time(nullptr);
  fields.next_update =
      next ? formats::parse_time(*next) : fields.this_update + list_days * formats::seconds_per_day;
  return fields;
}

int make_list(const Arguments& arguments) {
  const std::string name = arguments.required("--key");
  formats::ListFields fields = list_fields_from(arguments);
  const std::unique_ptr<Signer> signer = open_signer(arguments);
  const Bytes issuer = read_der(arguments.required("--issuer"), "issuer's certificate");
  Draft draft{"revocation list", {}, name + ".crl", {issuer, fields.previous.value_or(Bytes{})}};
  if (arguments.has("--from-log")) {
    fields.previous =
        state::last_list(open_store(arguments).key(name), formats::subject_of(issuer));
    fields.previous_is_body = true;
  }
  draft.body = formats::revocation_list_body(signer->key().public_key, issuer, fields);
  draft.inputs.insert(draft.inputs.end(), fields.revoked.begin(), fields.revoked.end());
  for (const Bytes& der : fields.revoked)
    draft.revoked_subjects.push_back(formats::subject_of(der));
  return sign_drafts(arguments, *signer, {draft});
}

}  // namespace

Command cert_crl_command() {
  return {
      .name = "cert crl",
      .summary = "Make a revocation list",
      .description =
          "Carries the previous list's entries forward, adds the revoked certificates, and raises "
          "the number. Verifiers refuse a list after its next update, so issue another before "
          "then.",
      .options = with_signing_options(
          {{"--issuer", "FILE", "The signing key's own certificate", Takes::one, true},
           {"--first", "", "The issuer has made no list before"},
           {"--previous", "FILE", "The issuer's last list"},
           {"--from-log", "", "In place of --previous: take that list from the key's log"},
           {"--revoke", "FILE", "Revoke each certificate in this file, which must not be a chain",
            Takes::many},
           {"--next-update", "DATE",
            "When the next list is due (default: in " + std::to_string(list_days) + " days)"}},
          "NAME.crl"),
      .examples = {"hbsign cert crl --key root --issuer root.crt --first -o 1.crl",
                   "hbsign cert crl --key root --issuer root.crt --previous 1.crl --revoke "
                   "signer.crt -o 2.crl"},
      .run = make_list};
}

}  // namespace hbsign::app
