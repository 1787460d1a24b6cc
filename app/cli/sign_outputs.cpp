#include "app/cli/sign_outputs.hpp"

#include "app/cli/input.hpp"

namespace hbsign::app {
namespace {

// A tuned file and its signature are NAME and NAME.sig, and -o may give either.
std::pair<std::string, std::string> tuned_names(const std::string& input,
                                                const std::optional<std::string>& output,
                                                const std::string& suffix) {
  if (input == "-" && output.value_or("-") == "-") {
    throw Error{Failure::usage, "a tuned signature on standard input makes two files",
                "name them with -o NAME, which writes NAME and NAME" + suffix};
  }
  const std::string beside_input = input + ".tuned";
  if (!output) return {beside_input, beside_input + suffix};
  if (*output == "-") return {beside_input, *output};
  if (!output->ends_with(suffix)) return {*output, *output + suffix};
  const std::string stem = output->substr(0, output->size() - suffix.size());
  return {resolved(stem) == resolved(input) ? beside_input : stem, *output};
}

ItemOutputs outputs_for(const Arguments& arguments, const state::Request& request,
                        const std::string& path) {
  const std::optional<std::string> output = arguments.text("--output");
  const auto file = [&](const std::string& name) {
    return Output{name, Content::binary, arguments.has("--force")};
  };
  const formats::FormatRow& row = formats::row_of(request.format);
  const std::string suffix{row.suffix};
  if (row.kind == formats::FormatKind::bare && request.tuning &&
      request.tuning->place == CounterPlace::message) {
    const auto [tuned, signature] = tuned_names(path, output, suffix);
    return {file(signature), file(tuned), tuned};
  }
  const std::string name = output.value_or(path == "-" ? path : path + suffix);
  return {file(name), std::nullopt, is_detached(request.format, request.options) ? path : name};
}

}  // namespace

SignOutputs::SignOutputs(const Arguments& arguments, const state::Request& request) {
  std::set<std::filesystem::path> taken;
  for (const state::Item& item : request.items) taken.insert(resolved(item.name));
  const auto claim = [&](const Output& output) {
    output.refuse_if_input(arguments, {"--expect-pub", "--results", "--cert", "--plain"});
    if (output.blocked()) in_the_way_.insert(output.path());
    if (output.path() == "-" || taken.insert(resolved(output.path())).second) return;
    throw Error{Failure::usage,
                "the output " + in_quotes(output.path()) +
                    " is also an input or another output of this call",
                "name each file once, and sign outputs in a call of their own"};
  };
  for (const state::Item& item : request.items) {
    const ItemOutputs& outputs = items.emplace_back(outputs_for(arguments, request, item.name));
    if (outputs.tuned_file) claim(*outputs.tuned_file);
    claim(outputs.signature);
  }
  if (const auto path = arguments.text("--export-job"))
    claim(job.emplace(*path, Content::text, arguments.has("--force")));
}

// Files are looked at before the store, since a try beside this one records before it writes.
void SignOutputs::refuse_strangers(Signer& signer, state::Order& order) const {
  if (in_the_way_.empty()) return;
  const EarlierTries earlier = signer.earlier_tries(order);
  const auto check = [&](const std::optional<Output>& output, const Bytes& sha256) {
    if (output && in_the_way_.contains(output->path())) refuse_stranger(*output, sha256);
  };
  for (std::size_t item = 0; item < items.size(); ++item) {
    const OutputHashes hashes = earlier.reserved ? earlier.items.at(item) : OutputHashes{};
    check(items[item].tuned_file, hashes.message);
    check(items[item].signature, hashes.output);
  }
  if (!earlier.reserved) check(job, {});
}

void refuse_stranger(const Output& output, const Bytes& sha256) {
  if (!output.blocked()) return;
  const Stream found = [&](const Sink& sink) { InputFile{output.path(), "output"}.stream(sink); };
  if (sha256.empty() || !std::filesystem::is_regular_file(output.path()) ||
      sha256_of(found) != sha256)
    output.refuse_if_blocked();
}

}  // namespace hbsign::app
