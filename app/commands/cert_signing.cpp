#include "app/commands/cert_signing.hpp"

#include "app/cli/input.hpp"
#include "app/cli/report.hpp"
#include "app/cli/sign_outputs.hpp"
#include "app/cli/sign_request.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "formats/codec/armour.hpp"
#include "formats/x509/certificate.hpp"

namespace hbsign::app {
namespace {

// What decides the body, apart from the clock and a random serial.
Sha256Digest draft_hash(const Arguments& arguments, const Draft& draft) {
  std::string text = draft.noun;
  for (const Bytes& input : draft.inputs) text += ' ' + to_hex(input);
  for (const std::string name :
       {"--subject", "--extension", "--days", "--not-before", "--not-after", "--serial",
        "--path-length", "--ca", "--scheme", "--next-update"}) {
    for (const std::string& value : arguments.all(name)) {
      text += ' ' + name + '=' + to_hex(bytes_of(value));
    }
  }
  return sha256(bytes_of(text));
}

}  // namespace

Bytes read_der(const std::string& path, const std::string& role) {
  const Bytes file = read_file(path, role, formats::max_certificate_size);
  std::vector<formats::Block> blocks =
      formats::unarmour(file, "the " + role + " " + in_quotes(path));
  if (blocks.size() > 1) {
    throw Error{Failure::usage, "the " + role + " " + in_quotes(path) + " holds several PEM blocks",
                "keep only the one that is meant"};
  }
  return std::move(blocks.front().bytes);
}

int sign_draft(const Arguments& arguments, Signer& signer, const Draft& draft) {
  const std::string& name = signer.key().name;
  const bool as_der = arguments.has("--der");
  const Output output{arguments.text("--output").value_or(draft.default_path),
                      as_der ? Content::binary : Content::text, arguments.has("--force")};
  // A list may replace the previous one, since it holds all of that one's entries.
  output.refuse_if_input(arguments, {"--issuer", "REQUEST", "--subject-key", "--revoke"});
  const bool in_the_way = output.blocked();
  if (formats::contains_pem(draft.body)) {
    throw Error{Failure::usage, "the " + draft.noun + " would have a PEM block inside it",
                "take it out of the subject or extension: other tools would read it instead"};
  }

  if (const auto id = arguments.text("--request-id")) check_request_id(*id);
  state::Request request{
      .id = arguments.text("--request-id").value_or(""),
      .format = formats::Format::x509,
      .items = {state::Item{output.path(), std::make_shared<MemorySource>(draft.body),
                            draft_hash(arguments, draft), draft.has_random_serial}}};
  request.options.as_pem = !as_der;
  state::Order order = signer.prepare(std::move(request));
  if (in_the_way) refuse_stranger(output, signer.earlier_tries(order).items.at(0).output);

  signer.sign(order, [&](const state::Signed& made) {
    output.write([&](const Sink& sink) { made.write(sink); });
    const std::uint64_t remaining = order.key().remaining();
    Fields fields{{"key", name},
                  {"index", made.index()},
                  {"remaining", remaining},
                  {"signature_file", output.path()},
                  {"request_id", order.request().id}};
    std::vector<std::string> lines{"wrote the " + draft.noun + " " + output.path() +
                                   " with index " + std::to_string(made.index()) + " of key " +
                                   in_quotes(name) + "; " + std::to_string(remaining) +
                                   " signatures remain"};
    if (!draft.revoked_subjects.empty())
      fields.emplace_back("revoked_subjects", draft.revoked_subjects);
    for (const std::string& subject : draft.revoked_subjects)
      lines.push_back("it revokes the certificate of " + in_quotes(subject));
    report(fields, lines);
  });
  warn_of_risks(order.key());
  return 0;
}

Option issuer_option() {
  return {"--issuer", "FILE", "The signing key's own certificate", Takes::one, true};
}

std::vector<Option> with_signing_options(std::vector<Option> options, const std::string& output) {
  options.insert(options.begin(), key_option());
  options.insert(options.end(), {{.name = "--output",
                                  .value_name = "FILE",
                                  .help = "Where to write it (default: " + output + ")",
                                  .short_name = "-o"},
                                 {"--der", "", "Write DER instead of PEM", Takes::nothing},
                                 request_option("request-id"),
                                 force_option()});
  return options;
}

}  // namespace hbsign::app
