#include "app/cli/sign_outputs.hpp"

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

ItemOutputs outputs_for(OutputFiles& files, const std::optional<std::string>& output,
                        const state::Request& request, const std::string& path) {
  const formats::FormatRow& row = formats::row_of(request.format);
  const std::string suffix{row.suffix};
  if (row.kind == formats::FormatKind::bare && request.tuning &&
      request.tuning->place == CounterPlace::message) {
    const auto [tuned, signature] = tuned_names(files.placed(path), output, suffix);
    const Output tuned_file = files.claim(tuned, Content::binary);
    return {files.claim(signature, Content::binary), tuned_file, tuned};
  }
  const std::string name = output.value_or(path == "-" ? path : files.placed(path + suffix));
  return {files.claim(name, Content::binary), std::nullopt,
          is_detached(request.format, request.options) ? path : name};
}

}  // namespace

SignOutputs::SignOutputs(const Arguments& arguments, const state::Request& request)
    : files{arguments, arguments.all("FILE")} {
  for (const state::Item& item : request.items)
    items.push_back(outputs_for(files, arguments.text("--output"), request, item.name));
  if (const auto path = arguments.text("--export-job")) job = files.claim(*path, Content::text);
}

void SignOutputs::refuse_strangers(Signer& signer, state::Order& order) const {
  if (!files.any_in_the_way()) return;
  const EarlierTries earlier = signer.earlier_tries(order);
  for (std::size_t item = 0; item < items.size(); ++item) {
    const OutputHashes hashes = earlier.reserved ? earlier.items.at(item) : OutputHashes{};
    if (const auto& tuned = items[item].tuned_file) files.refuse_stranger(*tuned, hashes.message);
    files.refuse_stranger(items[item].signature, hashes.output);
  }
  if (job && !earlier.reserved) files.refuse_stranger(*job, {});
}

}  // namespace hbsign::app
