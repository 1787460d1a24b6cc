#include <unistd.h>

#include <nlohmann/json.hpp>

#include "app/cli/input.hpp"
#include "app/cli/report.hpp"
#include "app/cli/sign_outputs.hpp"
#include "app/cli/sign_request.hpp"
#include "app/cli/signers.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "app/wire/evidence_text.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

void check_expected_key(const Arguments& arguments, const state::KeyInfo& key) {
  const std::optional<std::string> expected = arguments.text("--expect-pub");
  if (expected &&
      !formats::holds_key(read_file(*expected, "public key", max_key_file), key.public_key)) {
    throw Error{Failure::usage,
                "key " + in_quotes(key.name) + " is not the key in " + in_quotes(*expected),
                "check --key and --store; nothing was signed"};
  }
}

// Every input stays open from its check to its release. The result holds back descriptors for the
// witness, a second connection and the outputs, so that they cannot run out after an index is
// spent.
std::vector<File> make_room_for_inputs() {
  constexpr int spare = 16;
  allow_many_open_files();
  std::vector<File> held;
  while (held.size() < spare) held.emplace_back(dup(STDERR_FILENO));
  return held;
}

// A pipe is copied before it is read, and that must stop where its content would be refused anyway.
std::uint64_t most_content(const state::Request& request) {
  const formats::FormatRow& row = formats::row_of(request.format);
  const bool is_message = row.kind == formats::FormatKind::bare && !request.options.prehash;
  const bool in_randomizer = request.tuning && request.tuning->place == CounterPlace::randomizer;
  return in_randomizer && is_message ? sign::max_randomizer_message
                                     : content_limit(request.format, request.options);
}

void open_inputs(state::Request& request) {
  const std::vector<File> held_back = make_room_for_inputs();
  for (state::Item& item : request.items) {
    item.content = std::make_shared<InputFile>(item.name, "file", most_content(request));
    check_input_name(request.format, request.options, item.name, *item.content);
  }
}

Json item_fields(const state::Order& order, std::size_t item, const Json& more) {
  Json fields{{"key", order.key().name},
              {"remaining", order.key().remaining()},
              {"sha256", to_hex(order.sha256(item))}};
  fields.update(more);
  fields.update(content_fields(order.envelope(item)));
  return fields;
}

// With the version and counter of an image.
std::string title_of(const state::Order& order, std::size_t item) {
  const std::string facts = describe_image(content_fields(order.envelope(item)));
  return in_safe_quotes(order.request().items[item].name) + facts + (facts.empty() ? "" : ",");
}

void write_job(const state::Order& order, const state::ExportedJob& job, const Output& output,
               const OutputFiles& files) {
  files.refuse_stranger(output, to_bytes(sha256(bytes_of(job.json))));
  output.write(bytes_of(job.json));
  report(item_fields(order, 0,
                     {{"index", job.index},
                      {"request_id", order.request().id},
                      {"job_file", output.path()},
                      {"trials", order.request().tuning.value().trials}}),
         {"Reserved index " + std::to_string(job.index) + " and wrote the job " +
              in_quotes(output.path()),
          "Run \"hbsign search\" on it, then this call again with --results for --export-job."});
}

void write_signature(const state::Order& order, const state::Signed& made,
                     const ItemOutputs& outputs, OutputBatch& batch) {
  const state::KeyInfo& key = order.key();
  std::vector<std::string> lines{"Signed " + title_of(order, made.item) + " with index " +
                                 std::to_string(made.index()) + " of key " + in_quotes(key.name) +
                                 " (" + std::to_string(key.remaining()) + " left)"};
  if (made.binding) {
    lines.push_back("  tuned to " + std::to_string(made.signature.chain_steps) +
                    " chain steps in " + std::to_string(made.binding->trials) + " trials");
  }
  const auto write = [&](const Output& output, const Stream& content) {
    batch.add(output, content);
    lines.push_back("  wrote " + in_quotes(output.path()));
  };
  if (outputs.tuned_file)
    write(*outputs.tuned_file, [made](const Sink& sink) { made.write_message(sink); });
  write(outputs.signature, [made](const Sink& sink) { made.write(sink); });

  Json fields = item_fields(order, made.item, signature_fields(made));
  fields.update({{"signed_file", outputs.signed_file},
                 {"signature_file", outputs.signature.path()},
                 {"request_id", order.request().id}});
  if (key.reuse != state::Reuse::none) fields["reused"] = true;
  batch.then([fields = std::move(fields), lines = std::move(lines)] { report(fields, lines); },
             made.more_follow);
}

// No size depends on the value of a signature or counter, so blank ones give the true sizes.
void report_dry_run(const state::Order& order, std::size_t item, const SignOutputs& all,
                    std::uint64_t approvals_needed) {
  const ItemOutputs& outputs = all.items[item];
  Json fields = item_fields(order, item,
                            {{"dry_run", true},
                             {"signed_file", outputs.signed_file},
                             {"signature_file", outputs.signature.path()}});
  std::vector<std::string> lines{"Would sign " + title_of(order, item) + " with key " +
                                 in_quotes(order.key().name) + "; no index was spent"};
  if (approvals_needed > 0) {
    fields["approvals_needed"] = approvals_needed;
    lines.push_back("  would first wait for approvals: " + std::to_string(approvals_needed));
  }
  if (all.job) {
    fields["job_file"] = all.job->path();
    lines.push_back("  would first write the job " + in_quotes(all.job->path()));
  }
  const auto measure = [&](const char* field, const Output& output, const Stream& content) {
    std::uint64_t size = 0;
    content([&](ByteView piece) { size += piece.size(); });
    fields[field] = size;
    lines.push_back("  would write " + in_quotes(output.path()) + " (" + std::to_string(size) +
                    " bytes)");
  };
  const formats::Envelope& envelope = order.envelope(item);
  const Bytes blank(order.key().parameters.signature_size());
  if (outputs.tuned_file) {
    measure("signed_file_size", *outputs.tuned_file,
            [&](const Sink& sink) { envelope.message.stream(Counter{}, sink); });
  }
  measure("size", outputs.signature,
          [&](const Sink& sink) { envelope.write(Counter{}, blank, sink); });
  report(fields, lines);
}

int run_sign(const Arguments& arguments) {
  state::Request request = request_from(arguments);
  choose_output_format(request.format, request.options, arguments.text("--output").value_or(""));
  const std::unique_ptr<Signer> signer = open_signer(arguments);
  check_expected_key(arguments, signer->key());
  const SignOutputs outputs{arguments, request};
  open_inputs(request);
  state::Order order = signer->prepare(std::move(request));
  outputs.refuse_strangers(*signer, order);

  if (arguments.has("--dry-run")) {
    const std::uint64_t approvals_needed = signer->dry_run(order);
    for (std::size_t item = 0; item < outputs.items.size(); ++item)
      report_dry_run(order, item, outputs, approvals_needed);
    return 0;
  }
  sign_or_say_how_to_resume(*signer, order, [&](OutputBatch& batch) {
    if (outputs.job) {
      write_job(order, signer->export_job(order), *outputs.job, outputs.files);
    } else {
      signer->sign(order, [&](const state::Signed& made) {
        write_signature(order, made, outputs.items[made.item], batch);
      });
    }
  });
  return 0;
}

}  // namespace

Command sign_command() {
  std::vector<Option> options{
      {"FILE", "", "The files to sign; - is standard input", Takes::many, true},
      key_option,
      output_option("Where the signature of one file goes; - is standard output"),
      output_dir_option(),
      {"--expect-pub", "FILE", "Refuse to sign with any key but this one"},
      force_option,
      wait_option};
  for (const RequestOption& row : request_options()) options.push_back(option_of(row));
  return {"sign",
          "Sign files, spending one index on each",
          "raw and lms write FILE.sig, the images FILE.img, cms FILE.p7s and cose "
          "FILE.cose. Tuning a raw or lms signature appends a counter to the message, so it writes "
          "FILE.tuned and FILE.tuned.sig; ship those two. With -o NAME they are NAME and NAME.sig.",
          with_server_options(options),
          {"hbsign sign --key release firmware.bin",
           "hbsign sign --key release --tune 27 --format image --image-version 1.4.0 firmware.bin",
           "hbsign sign --key boot --format wolfboot --header-size 4096 --image-version 2 app.bin",
           "hbsign sign --key boot --format mcuboot-lms --add-signature signed.hex -o hybrid.hex",
           "hbsign sign --key release --request-id build-1234 --json a.bin b.bin"},
          run_sign};
}

}  // namespace hbsign::app
