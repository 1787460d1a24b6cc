#include "app/cli/sign_call.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <set>

#include "app/cli/format_options.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/search_files.hpp"
#include "app/cli/store_access.hpp"
#include "core/sign/verification.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_request_id = 256;

// Stores keep a hash of this, so a new option must add nothing here while it is not given.
state::Cells request_options(const formats::FormatOptions& given,
                             const std::optional<Tuning>& tuning) {
  state::Cells cells;
  const auto add = [&](const std::string& name, state::Cell value) {
    cells.insert(cells.end(), {name, std::move(value)});
  };
  for (const auto& option : formats::listed(given)) {
    std::visit([&](const auto& value) { add(option.first, value); }, option.second);
  }
  if (tuning) add("trials", tuning->trials);
  if (tuning && tuning->seconds)
    add("tune-ms", static_cast<std::uint64_t>(*tuning->seconds * 1000));
  return cells;
}

std::string request_id(const Arguments& arguments) {
  const std::optional<std::string> id = arguments.text("--request-id");
  if (!id) return state::fresh_request_id();
  if (id->empty() || id->size() > max_request_id) {
    throw Error{Failure::usage, id->empty() ? "--request-id is empty" : "--request-id is too long",
                "give 1 to " + std::to_string(max_request_id) + " bytes; is its variable set?"};
  }
  return *id;
}

// Every file stays open from its check to its release.
void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::optional<Counter> counter_of(const std::optional<sign::Binding>& binding) {
  return binding ? std::optional{binding->counter} : std::nullopt;
}

}  // namespace

SignCall::SignCall(const Arguments& arguments)
    : arguments_{arguments},
      tuning_{tuning_from(arguments)},
      resources_{resources_from(arguments)},
      store_{open_store(arguments)},
      keys_{store_, arguments.required("--key")},
      trees_{store_.database(), keys_.key().id} {
  check_key();
  read_targets();
  if (const auto path = arguments.text("--export-job")) {
    job_file_.emplace(*path, Content::text, arguments.has("--force"));
  }
  check_distinct_files();
  check_earlier_tries();
  key_ = unseal(arguments, keys_.key());
}

void SignCall::check_key() const {
  const state::KeyRecord& key = keys_.key();
  check_allowed(arguments_, key.parameters);
  sign::check_device(resources_, key.parameters);
  const std::optional<std::string> expected = arguments_.text("--expect-pub");
  if (expected &&
      !formats::holds_key(read_file(*expected, "public key", max_key_file), key.public_key)) {
    throw Error{Failure::usage,
                "key " + in_quotes(key.name) + " is not the key in " + in_quotes(*expected),
                "check --key and --store; nothing was signed"};
  }
}

void SignCall::read_targets() {
  const std::vector<std::string> paths = arguments_.all("FILE");
  const std::optional<std::string> output = arguments_.text("--output");
  if (paths.size() > 1 && (output || std::ranges::count(paths, "-") > 0)) {
    throw Error{Failure::usage, "-o and standard input go with one file only",
                "sign the files one by one, or let each signature go beside its file"};
  }
  const state::KeyRecord& key = keys_.key();
  const formats::EnvelopeOptions options{
      format_from(arguments_), key.public_key, key.parameters.signature_size(),
      tuning_ && tuning_->place == CounterPlace::message, format_options_from(arguments_)};
  request_ = {.id = request_id(arguments_),
              .format = std::string{name_of(options.format)},
              .tuned = tuning_ ? std::optional{tuning_->place} : std::nullopt,
              .items = {},
              .options = request_options(options.given, tuning_)};

  allow_many_open_files();
  for (const std::string& path : paths) {
    const SignTarget& target =
        targets_.emplace_back(path, output, arguments_.has("--force"), options);
    if (request_.tuned == CounterPlace::randomizer) {
      check_randomizer_fits(key.parameters, target.message());
    }
    request_.items.push_back({path, target.sha256()});
    // Whatever the envelope put round the content is bound to the index as well.
    request_.options.emplace_back(target.message().tail);
  }
}

void SignCall::check_distinct_files() const {
  std::set<fs::path> taken;
  for (const SignTarget& target : targets_) taken.insert(resolved(target.path()));
  const auto claim = [&](const Output& output) {
    output.refuse_if_input(arguments_, {"--expect-pub", "--results"});
    if (output.path() == "-" || taken.insert(resolved(output.path())).second) return;
    throw Error{Failure::usage,
                "the output " + in_quotes(output.path()) +
                    " is also an input or another output of this call",
                "name each file once, and sign outputs in a call of their own"};
  };
  for (const SignTarget& target : targets_) std::ranges::for_each(target.outputs(), claim);
  if (job_file_) claim(*job_file_);
}

void SignCall::check_earlier_tries() {
  // Files first, then the store: a try that runs beside this one records before it writes.
  std::vector<std::pair<std::size_t, std::size_t>> in_the_way;
  for (std::size_t item = 0; item < targets_.size(); ++item) {
    for (std::size_t output = 0; output < targets_[item].outputs().size(); ++output) {
      if (targets_[item].outputs()[output].blocked()) in_the_way.emplace_back(item, output);
    }
  }
  const bool job_in_the_way = job_file_ && job_file_->blocked();
  const std::vector<std::optional<state::ReservationRecord>> earlier = keys_.check(request_);

  for (const auto& [item, output] : in_the_way) {
    const SignTarget& target = targets_[item];
    const std::optional<state::ReservationRecord>& record = earlier[item];
    const bool own = record && record->is_signed() &&
                     target.outputs()[output].holds(
                         target.writer(output, counter_of(record->binding()), record->signature));
    if (!own) target.outputs()[output].refuse_if_blocked();
  }
  if (earlier[0]) return;
  if (job_in_the_way) job_file_->refuse_if_blocked();
  if (tuning_ && (tuning_->accept_best || !tuning_->results.empty())) {
    throw Error{Failure::usage, "request id " + in_quotes(request_.id) + " has no search to finish",
                "use the id of the call that began it, or export the job again"};
  }
}

void SignCall::run() {
  stop_if_interrupted();
  std::vector<state::Claim> claims = keys_.reserve(request_);
  try {
    if (job_file_) {
      export_job(claims[0]);
    } else {
      for (std::size_t item = 0; item < targets_.size(); ++item) {
        release(targets_[item], finish(targets_[item], std::move(claims[item])));
      }
    }
  } catch (const Error& error) {
    if (error.failure() != Failure::retry && error.failure() != Failure::interrupted) throw;
    throw error.with_hint("with the same content and --request-id " + in_quotes(request_.id) +
                          " this call goes on where it stopped");
  }
  warn_if_low(keys_.key());
}

void SignCall::export_job(const state::Claim& claim) {
  const auto* const reservation = std::get_if<sign::Reservation>(&claim);
  const sign::SignatureIndex index = reservation != nullptr
                                         ? reservation->slot().index
                                         : std::get<state::Recorded>(claim).signature.index;
  const std::string job =
      job_to_json(signer().search_job(index, targets_[0].message(), tuning_->trials));
  const Output::Writer writer = [&](const Sink& sink) { sink(bytes_of(job)); };
  if (job_file_->blocked() && !job_file_->holds(writer)) job_file_->refuse_if_blocked();
  job_file_->write(writer);

  const auto number = static_cast<std::uint64_t>(index);
  report({{"key", keys_.key().name},
          {"index", number},
          {"remaining", keys_.key().remaining()},
          {"sha256", to_hex(targets_[0].sha256())},
          {"request_id", request_.id},
          {"job_file", job_file_->path()},
          {"trials", tuning_->trials}},
         {"Reserved index " + std::to_string(number) + " and wrote the job " +
              in_quotes(job_file_->path()),
          "Run \"hbsign search\" on it, then this call again with --results for --export-job."});
}

state::Recorded SignCall::finish(const SignTarget& target, state::Claim claim) {
  if (const auto* const earlier = std::get_if<state::Recorded>(&claim)) {
    detail("an earlier try of this request signed " + in_quotes(target.path()));
    const auto message = [&](const Sink& sink) {
      target.message().stream(counter_of(earlier->binding), sink);
    };
    if (!sign::verify(key_->public_key, earlier->signature.bytes, message).valid) {
      throw state::damaged("a recorded signature");
    }
    return *earlier;
  }

  auto reservation = std::get<sign::Reservation>(std::move(claim));
  const sign::SignatureIndex index = reservation.slot().index;
  detail("reserved index " + std::to_string(static_cast<std::uint64_t>(index)));
  if (tuning_ && !reservation.slot().binding) {
    const sign::SearchJob job = signer().search_job(reservation, target.message(), tuning_->trials);
    const sign::Binding winner = find_winner(*tuning_, job, keys_, index, resources_);
    reservation = keys_.bind(std::move(reservation), winner);
  }
  return keys_.record(signer().sign(std::move(reservation), target.message()));
}

void SignCall::release(const SignTarget& target, const state::Recorded& recorded) const {
  const auto& [signature, binding] = recorded;
  for (std::size_t output = 0; output < target.outputs().size(); ++output) {
    target.outputs()[output].write(target.writer(output, counter_of(binding), signature.bytes));
  }

  const state::KeyRecord& key = keys_.key();
  const auto index = static_cast<std::uint64_t>(signature.index);
  Fields fields{{"key", key.name},
                {"index", index},
                {"remaining", key.remaining()},
                {"signed_file", target.signed_file()},
                {"signature_file", target.outputs().back().path()},
                {"sha256", to_hex(target.sha256())},
                {"chain_steps", std::uint64_t{signature.chain_steps}},
                {"request_id", request_.id}};
  std::vector<std::string> lines{"Signed " + in_quotes(target.path()) + " with index " +
                                 std::to_string(index) + " of key " + in_quotes(key.name) + " (" +
                                 std::to_string(key.remaining()) + " left)"};
  if (binding) {
    Bytes counter;
    append_big_endian(counter, static_cast<std::uint64_t>(binding->counter), counter_size);
    fields.emplace_back("counter", to_hex(counter));
    fields.emplace_back("trials", binding->trials);
    lines.push_back("  tuned to " + std::to_string(signature.chain_steps) + " chain steps in " +
                    std::to_string(binding->trials) + " trials");
  }
  for (const Output& output : target.outputs())
    lines.push_back("  wrote " + in_quotes(output.path()));
  report(fields, lines);
}

}  // namespace hbsign::app
