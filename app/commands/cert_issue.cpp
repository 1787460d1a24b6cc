#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/signers.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/cert_signing.hpp"
#include "app/commands/commands.hpp"
#include "app/wire/request_json.hpp"
#include "app/wire/wire.hpp"

namespace hbsign::app {
namespace {

void check_subject_options(const Arguments& arguments) {
  const bool has_key = arguments.has("--subject-key");
  if (has_key == arguments.has("REQUEST")) {
    throw Error{Failure::usage, "a certificate needs either a REQUEST or --subject-key",
                "give one of them"};
  }
  if (has_key && !arguments.has("--subject")) {
    throw Error{Failure::usage, "--subject-key needs --subject, since a key names nobody",
                "add, say, --subject 'CN=Release signer,O=Example'"};
  }
  if (arguments.all("REQUEST").size() > 1) {
    arguments.refuse({"--subject", "--serial"}, "goes with one request only",
                     "leave it out, or issue them one by one");
  }
  if (!has_key)
    arguments.refuse({"--scheme"}, "means nothing to a request", "it is for a raw --subject-key");
}

std::string output_for(const std::string& path) {
  return path == "-" ? path : std::filesystem::path{path}.replace_extension(".crt").string();
}

Bytes read_applicant(const Arguments& arguments, const std::string& path) {
  return read_file(path, arguments.has("REQUEST") ? "request" : "public key",
                   formats::max_certificate_size);
}

int issue_here(const Arguments& arguments, const std::vector<std::string>& paths) {
  const std::string issuer_path = arguments.required("--issuer");
  const std::unique_ptr<Signer> signer = open_signer(arguments);
  const Bytes issuer = read_der(issuer_path, "issuer's certificate");
  const Json form = certificate_form(arguments);
  std::vector<Draft> drafts;
  std::set<std::string> doubts;
  for (const std::string& path : paths) {
    const formats::Applicant applicant = applicant_in(form, read_applicant(arguments, path), path);
    const formats::CertificateFields fields = fields_from(arguments);
    const Bytes body = drafted_for(
        path, [&] { return issued_body(signer->key().public_key, issuer, applicant, fields); });
    if (paths.size() == 1 && !applicant.request.empty())
      note("the request names the subject " + in_quotes(formats::subject_of(applicant.request)));
    for (const std::string& doubt : formats::doubts_about(body, issuer, applicant.request)) {
      if (doubts.insert(doubt).second) warn(doubt);
    }
    drafts.push_back(
        {.noun = "certificate",
         .body = body,
         .default_path = output_for(path),
         .inputs = {issuer, applicant.request.empty() ? applicant.key_file : applicant.request},
         .has_random_serial = !arguments.has("--serial")});
  }
  return sign_drafts(arguments, *signer, drafts, paths);
}

// The service drafts the certificates itself. None is written until all have verified.
int issue_at_service(const Arguments& arguments, const std::vector<std::string>& paths) {
  Json form = certificate_form(arguments);
  if (const auto issuer = arguments.text("--issuer"))
    form["issuer_sha256"] = to_hex(sha256(read_der(*issuer, "issuer's certificate")));
  OutputFiles files{arguments, paths};
  std::vector<Output> outputs;
  state::Request request{.id = request_id_from(arguments)};
  for (const std::string& path : paths) {
    request.items.push_back(
        {path, std::make_shared<MemorySource>(read_applicant(arguments, path))});
    outputs.push_back(claim_output(arguments, files, output_for(path)));
  }
  if (request.id.empty()) request.id = "auto-" + unique_name();

  Remote remote = remote_from(arguments);
  state::KeyInfo key = remote.key(arguments.required("--key"));
  const auto call = [&](bool asks_earlier, const auto& visit) {
    Json manifest = request_to_json(request, {});
    manifest.update({{"certificate", form}, {"asks_earlier", asks_earlier}});
    return remote.post_call(Remote::path_of_key(key.name) + "/issue", manifest, {}, request.items,
                            /*may_take_long=*/key.parameters.levels() > 1, visit);
  };
  if (files.any_in_the_way()) {
    call(/*asks_earlier=*/true, [&](std::size_t item, const Json& line) {
      files.refuse_stranger(outputs[item], bytes_in(line, "output_sha256"));
    });
  }
  std::vector<Json> issued;
  try {
    issued = call(/*asks_earlier=*/false, [&](std::size_t item, const Json& line) {
      formats::verify(formats::Format::x509, key.public_key,
                      MemorySource{bytes_in(line, "certificate")});
      learn_range(key, line);
      show_batch_progress(item + 1, outputs.size());
    });
  } catch (const Error& error) {
    if (error.failure() != Failure::retry && error.failure() != Failure::interrupted) throw;
    throw error.with_hint("with --request-id " + in_quotes(request.id) +
                          " this call goes on where it stopped");
  }
  for (std::size_t item = 0; item < outputs.size(); ++item) {
    outputs[item].write(bytes_in(issued[item], "certificate"));
    report_written({"certificate", {}, {}}, outputs[item], issued[item]);
  }
  warn_of_risks(key);
  return 0;
}

int run_issue(const Arguments& arguments) {
  check_subject_options(arguments);
  const std::vector<std::string> paths =
      arguments.all(arguments.has("REQUEST") ? "REQUEST" : "--subject-key");
  return uses_server(arguments) ? issue_at_service(arguments, paths) : issue_here(arguments, paths);
}

}  // namespace

Command cert_issue_command() {
  const std::vector<Option> options{
      {"REQUEST", "", "The certification requests, PEM or DER", Takes::many},
      {"--issuer", "FILE", "The signing key's own certificate; a service has it already"},
      {"--subject-key", "FILE", "In place of REQUEST: a public key, which --subject names"},
      scheme_option("The scheme of a raw --subject-key"),
      {"--subject", "DN", "The key's holder (default: the one that the request names)"},
      {"--ca", "", "Let the new certificate issue others"},
      output_dir_option()};
  const std::string days = std::to_string(formats::leaf_days) + ", or " +
                           std::to_string(formats::ca_days) +
                           " for a CA, but not beyond the issuer's end";
  return {
      .name = "cert issue",
      .summary = "Issue certificates for requests, or for a public key",
      .description =
          "Checks each request's signature, and certifies its subject and its key, which may be "
          "hash-based or classical. Extensions come from the options alone, or with --server "
          "from the grant, and never from the request. --subject-key needs no signature from the "
          "subject, so make sure whose key it is.",
      .options = with_server_options(
          with_signing_options(with_certificate_options(options, days),
                               "REQUEST or the key's file, with the suffix .crt")),
      .examples = {"hbsign cert issue --key root --issuer root.crt signer.csr "
                   "--extension extendedKeyUsage=codeSigning",
                   "hbsign cert issue --key root --issuer root.crt --subject-key boot.pub "
                   "--subject 'CN=Boot signer'",
                   "hbsign cert issue --server https://sign.example.com --key devices "
                   "--output-dir issued 1.csr 2.csr"},
      .run = run_issue};
}

}  // namespace hbsign::app
