#include "app/commands/cert_signing.hpp"

#include "app/cli/input.hpp"
#include "app/cli/report.hpp"
#include "app/cli/sign_request.hpp"
#include "app/cli/signers.hpp"
#include "app/commands/commands.hpp"
#include "app/wire/wire.hpp"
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

Bytes serial_from(const Arguments& arguments) {
  const std::string text = arguments.required("--serial");
  if (text.starts_with("0x")) {
    const std::string digits = (text.size() % 2 == 0 ? "" : "0") + text.substr(2);
    if (std::optional<Bytes> serial = from_hex(digits)) return std::move(*serial);
  }
  return big_endian(arguments.number("--serial").value_or(0), 8);
}

}  // namespace

Bytes read_der(const std::string& path, const std::string& role) {
  return one_der_object(read_file(path, role, formats::max_certificate_size),
                        "the " + role + " " + in_quotes(path));
}

Json certificate_form(const Arguments& arguments) {
  Json form = Json::object(
      {{"subject_key", arguments.has("--subject-key")}, {"der", arguments.has("--der")}});
  for (std::string name :
       {"subject", "scheme", "days", "not-before", "not-after", "serial", "ca", "path-length"}) {
    const std::optional<std::string> value = arguments.text("--" + name);
    std::ranges::replace(name, '-', '_');
    if (value) form[name] = packed(*value);
  }
  for (const std::string& extension : arguments.all("--extension"))
    form["extensions"].push_back(packed(extension));
  return form;
}

formats::CertificateFields fields_from(const Arguments& arguments) {
  formats::CertificateFields fields = certificate_fields(certificate_form(arguments));
  if (arguments.has("--serial")) fields.serial = serial_from(arguments);
  fields.ca = arguments.has("--ca");
  fields.path_length = arguments.number("--path-length", 0, 255);
  return fields;
}

std::string request_id_from(const Arguments& arguments) {
  const std::optional<std::string> id = arguments.text("--request-id");
  if (id) check_request_id(*id);
  return id.value_or("");
}

Output claim_output(const Arguments& arguments, OutputFiles& files,
                    const std::string& default_path) {
  return files.claim(arguments.text("--output").value_or(files.placed(default_path)),
                     arguments.has("--der") ? Content::binary : Content::text);
}

void report_written(const Draft& draft, const Output& output, const Json& result) {
  Json object = Json::object({{"signature_file", output.path()}});
  for (const char* name : {"key", "index", "remaining", "request_id", "subject", "serial"}) {
    if (result.contains(name)) object[name] = result.at(name);
  }
  const std::optional<std::string> subject = text_at(result, "subject");
  const std::uint64_t left = whole_in(result, "remaining");
  std::vector lines{fmt::format("wrote the {} {}{} with index {} of key {}; {}", draft.noun,
                                output.path(), subject ? " for " + in_safe_quotes(*subject) : "",
                                whole_in(result, "index"), in_quotes(text_in(result, "key")),
                                counted(left, "signature remains", "signatures remain"))};
  for (const std::string& revoked : draft.revoked_subjects) {
    object["revoked_subjects"].push_back(revoked);
    lines.push_back("it revokes the certificate of " + in_quotes(revoked));
  }
  report(object, lines);
}

int sign_drafts(const Arguments& arguments, Signer& signer, const std::vector<Draft>& drafts,
                const std::vector<std::string>& inputs) {
  OutputFiles files{arguments, inputs};
  std::vector<Output> outputs;
  state::Request request{.id = request_id_from(arguments), .format = formats::Format::x509};
  request.options.as_pem = !arguments.has("--der");
  for (const Draft& draft : drafts) {
    if (formats::contains_pem(draft.body)) {
      throw Error{Failure::usage, "the " + draft.noun + " would have a PEM block inside it",
                  "take it out of the subject or extension: other tools would read it instead"};
    }
    outputs.push_back(claim_output(arguments, files, draft.default_path));
    request.items.push_back({outputs.back().path(), std::make_shared<MemorySource>(draft.body),
                             draft_hash(arguments, draft), draft.has_random_serial});
  }
  state::Order order = signer.prepare(std::move(request));
  if (files.any_in_the_way()) {
    const EarlierTries earlier = signer.earlier_tries(order);
    for (std::size_t item = 0; item < outputs.size(); ++item)
      files.refuse_stranger(outputs[item], earlier.items.at(item).output);
  }
  sign_or_say_how_to_resume(signer, order, [&](OutputBatch& batch) {
    signer.sign(order, [&](const state::Signed& made) {
      batch.add(outputs[made.item], [made](const Sink& sink) { made.write(sink); });
      Json result = content_fields(*made.envelope);
      result.update({{"key", order.key().name},
                     {"index", made.index()},
                     {"remaining", order.key().remaining()},
                     {"request_id", order.request().id}});
      batch.then(
          [&, item = made.item, result] { report_written(drafts[item], outputs[item], result); },
          made.more_follow);
    });
  });
  return 0;
}

std::vector<Option> with_signing_options(std::vector<Option> options, const std::string& output) {
  options.insert(options.begin(), key_option);
  options.insert(options.end(), {output_option("Where to write it (default: " + output + ")"),
                                 {"--der", "", "Write DER instead of PEM"},
                                 request_option("request-id"),
                                 force_option});
  return options;
}

std::vector<Option> with_certificate_options(std::vector<Option> options, const std::string& days) {
  options.insert(
      options.end(),
      {{"--days", "N", "How long it is valid (default: " + days + ")"},
       {"--not-before", "DATE", "When it becomes valid, as 2030-01-31[T12:00:00Z] (default: now)"},
       {"--not-after", "DATE", "When it expires, instead of --days"},
       {"--serial", "N", "Its serial number, decimal or after 0x (default: 128 random bits)"},
       {"--path-length", "N", "How many CAs may stand below this one (default: any number)"},
       extension_option});
  return options;
}

}  // namespace hbsign::app
