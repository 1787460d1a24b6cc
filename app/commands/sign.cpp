#include <unistd.h>

#include <algorithm>
#include <set>

#include "app/cli/format_options.hpp"
#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/sign_outputs.hpp"
#include "app/cli/sign_request.hpp"
#include "app/cli/store_access.hpp"
#include "app/cli/terminal.hpp"
#include "app/client/remote_key.hpp"
#include "app/commands/commands.hpp"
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
// witness and the outputs meanwhile, so that they cannot run out after an index is spent.
std::vector<File> make_room_for_inputs() {
  constexpr int spare = 8;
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

bool offer_best_so_far(const sign::SearchProgress& progress) {
  forget_interrupt();
  const std::optional<Secret> answer =
      ask("Stopped: after " + std::to_string(progress.next) + " trials the best needs " +
              std::to_string(progress.chain_steps) + " chain steps. Sign with it? [y/N] ",
          Echo::on);
  return answer && (text_of(*answer).starts_with('y') || text_of(*answer).starts_with('Y'));
}

void add_inputs(const Arguments& arguments, state::Request& request) {
  const std::vector<std::string> paths = arguments.all("FILE");
  if (paths.size() > 1 && (arguments.has("--output") || std::ranges::count(paths, "-") > 0)) {
    throw Error{Failure::usage, "-o and standard input go with one file only",
                "sign the files one by one, or let each signature go beside its file"};
  }
  const std::vector<File> held_back = make_room_for_inputs();
  for (const std::string& path : paths) {
    request.items.push_back(
        {path, std::make_shared<InputFile>(path, "file", most_content(request))});
    check_input_name(request.format, request.options, path, *request.items.back().content);
  }
}

// Every file that the call would write, checked before an index is spent.
class Destinations {
 public:
  Destinations(const Arguments& arguments, const state::Request& request) {
    std::set<std::filesystem::path> taken;
    for (const state::Item& item : request.items) taken.insert(resolved(item.name));
    const auto claim = [&](const Output& output) {
      output.refuse_if_input(arguments, {"--expect-pub", "--results", "--cert"});
      if (output.path() == "-" || taken.insert(resolved(output.path())).second) return;
      throw Error{Failure::usage,
                  "the output " + in_quotes(output.path()) +
                      " is also an input or another output of this call",
                  "name each file once, and sign outputs in a call of their own"};
    };
    for (const state::Item& item : request.items) {
      const std::vector<Output>& files = items.emplace_back(arguments, request, item.name).files();
      for (std::size_t file = 0; file < files.size(); ++file) {
        claim(files[file]);
        if (files[file].blocked()) in_the_way_.emplace_back(items.size() - 1, file);
      }
    }
    if (const auto path = arguments.text("--export-job")) {
      claim(job.emplace(*path, Content::text, arguments.has("--force")));
      job_in_the_way_ = job->blocked();
    }
  }

  // The files were looked at before the store: a try beside this one records before it writes.
  void refuse_strangers_in_the_way(
      bool reserved,
      const std::function<bool(std::size_t item, std::size_t file)>& made_earlier) const {
    for (const auto& [item, file] : in_the_way_) {
      if (!made_earlier(item, file)) items[item].files()[file].refuse_if_blocked();
    }
    if (job && job_in_the_way_ && !reserved) job->refuse_if_blocked();
  }

  bool any_in_the_way() const { return job_in_the_way_ || !in_the_way_.empty(); }

  std::vector<SignOutputs> items;
  std::optional<Output> job;

 private:
  std::vector<std::pair<std::size_t, std::size_t>> in_the_way_;
  bool job_in_the_way_ = false;
};

void write_job(const state::Order& order, const state::ExportedJob& job, const Output& output) {
  const Output::Writer writer = [&](const Sink& sink) { sink(bytes_of(job.json)); };
  if (output.blocked() && !output.holds(writer)) output.refuse_if_blocked();
  output.write(writer);
  report({{"key", order.key().name},
          {"index", job.index},
          {"remaining", order.key().remaining()},
          {"sha256", to_hex(order.sha256(0))},
          {"request_id", order.request().id},
          {"job_file", output.path()},
          {"trials", order.request().tuning.value().trials}},
         {"Reserved index " + std::to_string(job.index) + " and wrote the job " +
              in_quotes(output.path()),
          "Run \"hbsign search\" on it, then this call again with --results for --export-job."});
}

void write_signature(const state::Order& order, const state::Signed& made,
                     const SignOutputs& outputs) {
  for (std::size_t file = 0; file < outputs.files().size(); ++file) {
    outputs.files()[file].write(outputs.writer(file, made));
  }
  const state::KeyInfo& key = order.key();
  Fields fields{{"key", key.name},
                {"index", made.index()},
                {"remaining", key.remaining()},
                {"signed_file", outputs.signed_file()},
                {"signature_file", outputs.files().back().path()},
                {"sha256", to_hex(order.sha256(made.item))},
                {"chain_steps", std::uint64_t{made.signature.chain_steps}},
                {"request_id", order.request().id}};
  if (key.reuse != state::Reuse::none) fields.emplace_back("reused", true);
  std::vector<std::string> lines{"Signed " + in_quotes(order.request().items[made.item].name) +
                                 " with index " + std::to_string(made.index()) + " of key " +
                                 in_quotes(key.name) + " (" + std::to_string(key.remaining()) +
                                 " left)"};
  if (const std::optional<sign::Binding>& binding = made.binding) {
    Bytes counter;
    append_big_endian(counter, static_cast<std::uint64_t>(binding->counter), counter_size);
    fields.emplace_back("counter", to_hex(counter));
    fields.emplace_back("trials", binding->trials);
    lines.push_back("  tuned to " + std::to_string(made.signature.chain_steps) +
                    " chain steps in " + std::to_string(binding->trials) + " trials");
  }
  for (const Output& output : outputs.files())
    lines.push_back("  wrote " + in_quotes(output.path()));
  report(fields, lines);
}

std::uint64_t size_of(const Output::Writer& writer) {
  std::uint64_t size = 0;
  writer([&](ByteView piece) { size += piece.size(); });
  return size;
}

// No size depends on the value of a signature or counter, so blank ones give the true sizes.
void report_dry_run(const state::Order& order, std::size_t item, const Destinations& destinations,
                    std::uint64_t approvals_needed = 0) {
  const formats::Envelope& envelope = order.envelope(item);
  const SignOutputs& outputs = destinations.items[item];
  const Bytes blank(order.key().parameters.signature_size());
  const std::uint64_t size =
      size_of([&](const Sink& sink) { envelope.write(Counter{}, blank, sink); });
  Fields fields{{"key", order.key().name},
                {"dry_run", true},
                {"remaining", order.key().remaining()},
                {"signed_file", outputs.signed_file()},
                {"signature_file", outputs.files().back().path()},
                {"size", size},
                {"sha256", to_hex(order.sha256(item))}};
  std::vector<std::string> lines{"Would sign " + in_quotes(order.request().items[item].name) +
                                 " with key " + in_quotes(order.key().name) +
                                 "; no index was spent"};
  const auto add_line = [&](const Output& output, std::uint64_t bytes) {
    lines.push_back("  would write " + in_quotes(output.path()) + " (" + std::to_string(bytes) +
                    " bytes)");
  };
  if (approvals_needed > 0) {
    fields.emplace_back("approvals_needed", approvals_needed);
    lines.push_back("  would first wait for approvals: " + std::to_string(approvals_needed));
  }
  if (destinations.job) {
    fields.emplace_back("job_file", destinations.job->path());
    lines.push_back("  would first write the job " + in_quotes(destinations.job->path()));
  }
  if (outputs.files().size() > 1) {
    const std::uint64_t tuned =
        size_of([&](const Sink& sink) { envelope.message().stream(Counter{}, sink); });
    fields.emplace_back("signed_file_size", tuned);
    add_line(outputs.files().front(), tuned);
  }
  add_line(outputs.files().back(), size);
  report(fields, lines);
}

std::string resume_by_id(const state::Order& order) {
  return "with the same content and --request-id " + in_quotes(order.request().id) +
         " this call goes on where it stopped";
}

// Under a grant with approvals, the service does not use an id that the client has made up.
std::string resume_at_server(const Arguments& arguments, const service::RemoteKey& key,
                             const state::Order& order) {
  if (arguments.has("--request-id")) return resume_by_id(order);
  if (key.needs_approvals()) return "the same call goes on where it stopped";
  return resume_by_id(order) + "; if it needed approvals, repeat it with no id";
}

[[noreturn]] void throw_resumable(const Error& error, const std::string& how) {
  if (error.failure() != Failure::retry && error.failure() != Failure::interrupted)
    throw Error{error};
  throw error.with_hint(how);
}

// The service builds the same envelopes, so only signatures come back.
int sign_by_server(const Arguments& arguments) {
  state::Request request = request_from(arguments);
  resources_from(arguments);  // The service uses its own, but a wrong option is still an error.
  service::RemoteKey key{arguments, arguments.required("--key")};
  check_allowed(arguments, key.info().parameters);
  check_expected_key(arguments, key.info());
  add_inputs(arguments, request);
  const Destinations destinations{arguments, request};
  state::Order order{key.info(), std::move(request)};
  try {
    if (destinations.any_in_the_way()) {
      const service::Earlier earlier = key.earlier(order);
      destinations.refuse_strangers_in_the_way(
          earlier.reserved, [&](std::size_t item, std::size_t file) {
            return earlier.reserved && destinations.items[item].holds(file, earlier.items.at(item));
          });
    }
    if (arguments.has("--dry-run")) {
      const std::uint64_t approvals_needed = key.rehearse(order);
      for (std::size_t item = 0; item < destinations.items.size(); ++item)
        report_dry_run(order, item, destinations, approvals_needed);
      return 0;
    }
    const service::Outcome outcome = key.sign(order);
    if (outcome.job && destinations.job) write_job(order, *outcome.job, *destinations.job);
    for (const state::Signed& made : outcome.signatures)
      write_signature(order, made, destinations.items[made.item]);
  } catch (const Error& error) {
    throw_resumable(error, resume_at_server(arguments, key, order));
  }
  warn_of_risks(order.key());
  return 0;
}

int run_sign(const Arguments& given) {
  const Arguments arguments = with_output_format(given);
  if (service::uses_server(arguments)) return sign_by_server(arguments);
  state::Request request = request_from(arguments);
  request.resources = resources_from(arguments);
  request.evidence = local_evidence();
  if (request.tuning) request.tuning->settle = offer_best_so_far;
  const state::Key key = open_store(arguments).key(arguments.required("--key"));
  check_allowed(arguments, key.info().parameters);
  check_expected_key(arguments, key.info());
  add_inputs(arguments, request);
  const Destinations destinations{arguments, request};

  state::Order order = key.prepare(std::move(request));
  destinations.refuse_strangers_in_the_way(
      order.is_reserved(), [&](std::size_t item, std::size_t file) {
        const std::optional<state::Signed> earlier = order.earlier(item);
        const SignOutputs& outputs = destinations.items[item];
        return earlier && outputs.files()[file].holds(outputs.writer(file, *earlier));
      });
  const state::Session session = unlock(arguments, key);
  if (arguments.has("--dry-run")) {
    for (std::size_t item = 0; item < destinations.items.size(); ++item)
      report_dry_run(order, item, destinations);
    return 0;
  }
  try {
    if (destinations.job) {
      write_job(order, session.export_job(order), *destinations.job);
    } else {
      session.sign(order, [&](const state::Signed& made) {
        write_signature(order, made, destinations.items[made.item]);
      });
    }
  } catch (const Error& error) {
    throw_resumable(error, resume_by_id(order));
  }
  warn_of_risks(order.key());
  return 0;
}

}  // namespace

Command sign_command() {
  std::vector<Option> options{
      {"FILE", "", "The files to sign; - is standard input", Takes::many, true},
      {"--key", "NAME", "The key to sign with", Takes::one, true},
      {.name = "--output",
       .value_name = "FILE",
       .help = "Where the signature of one file goes; - is standard output",
       .short_name = "-o"},
      request_id_option(),
      {"--expect-pub", "FILE", "Refuse to sign with any key but this one"},
      dry_run_option(),
      force_option(),
      service::wait_option()};
  std::ranges::move(tuning_options(), std::back_inserter(options));
  std::ranges::move(format_options(), std::back_inserter(options));
  return {
      "sign",
      "Sign files, spending one index on each",
      "raw and lms write FILE.sig, the images FILE.img, cms FILE.p7s and cose "
      "FILE.cose.\nTuning a raw or lms signature appends a counter to the message, so it writes "
      "FILE.tuned and\nFILE.tuned.sig; ship those two. With -o NAME they are NAME and NAME.sig.",
      service::with_server_options(options),
      {"hbsign sign --key release firmware.bin",
       "hbsign sign --key release --tune 27 --format image --image-version 1.4.0 firmware.bin",
       "hbsign sign --key boot --format wolfboot --header-size 4096 --image-version 2 app.bin",
       "hbsign sign --key boot --format mcuboot-lms --add-signature signed.hex -o hybrid.hex",
       "hbsign sign --key release --request-id build-1234 --json a.bin b.bin"},
      run_sign};
}

}  // namespace hbsign::app
