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

Bytes hash_of_written(const Output::Writer& writer) {
  Sha256 hash;
  writer([&](ByteView piece) { hash.update(piece); });
  return to_bytes(hash.finish());
}

}  // namespace

OutputHashes hashes_of(const state::Signed& made) {
  const Output::Writer message = [&](const Sink& sink) { made.write_message(sink); };
  return {to_bytes(made.output_sha256()), made.binding ? hash_of_written(message) : Bytes{}};
}

SignOutputs::SignOutputs(const Arguments& arguments, const state::Request& request,
                         const std::string& path) {
  const std::optional<std::string> output = arguments.text("--output");
  const bool force = arguments.has("--force");
  const auto& row = formats::row_of(request.format);
  const std::string suffix{row.suffix};
  if (row.kind == formats::FormatKind::bare && request.tuning &&
      request.tuning->place == CounterPlace::message) {
    const auto [tuned, signature] = tuned_names(path, output, suffix);
    files_ = {{tuned, Content::binary, force}, {signature, Content::binary, force}};
  } else {
    files_ = {{output.value_or(path == "-" ? path : path + suffix), Content::binary, force}};
  }
  signed_file_ = is_detached(request.format, request.options) && files_.size() == 1
                     ? path
                     : files_.front().path();
}

Output::Writer SignOutputs::writer(std::size_t file, const state::Signed& made) const {
  if (file + 1 < files_.size()) return [&made](const Sink& sink) { made.write_message(sink); };
  return [&made](const Sink& sink) { made.write(sink); };
}

bool SignOutputs::holds(std::size_t file, const OutputHashes& hashes) const {
  const std::string& path = files_[file].path();
  const Output::Writer found = [&](const Sink& sink) { InputFile{path, "output"}.stream(sink); };
  return std::filesystem::is_regular_file(path) &&
         hash_of_written(found) == (file + 1 < files_.size() ? hashes.message : hashes.output);
}

}  // namespace hbsign::app
