#include "app/cli/sign_target.hpp"

#include "app/cli/report.hpp"
#include "core/support/error.hpp"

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

Sha256Digest pin_unless_too_large(InputFile& content, const formats::EnvelopeOptions& options) {
  formats::check_content_size(content, options);
  return content.pin();
}

}  // namespace

SignTarget::SignTarget(const std::string& path, const std::optional<std::string>& output,
                       bool force, const formats::EnvelopeOptions& options)
    : path_{path},
      content_{path, "file"},
      sha256_{pin_unless_too_large(content_, options)},
      envelope_{formats::make_envelope(content_, options)},
      detached_{row_of(options.format).detached} {
  for (const Error& warning : envelope_->warnings()) warn(in_quotes(path) + " " + warning.what());
  const std::string suffix{row_of(options.format).suffix};
  if (row_of(options.format).shape == formats::Shape::bare && options.with_counter) {
    const auto [tuned, signature] = tuned_names(path, output, suffix);
    outputs_.emplace_back(tuned, Content::binary, force);
    outputs_.emplace_back(signature, Content::binary, force);
  } else {
    outputs_.emplace_back(output.value_or(path == "-" ? path : path + suffix), Content::binary,
                          force);
  }
}

const std::string& SignTarget::signed_file() const {
  return detached_ && outputs_.size() == 1 ? path_ : outputs_.front().path();
}

Output::Writer SignTarget::writer(std::size_t output, std::optional<Counter> counter,
                                  ByteView signature) const {
  if (output + 1 < outputs_.size()) {
    return [this, counter](const Sink& sink) { message().stream(counter, sink); };
  }
  return
      [this, counter, signature](const Sink& sink) { envelope_->write(counter, signature, sink); };
}

}  // namespace hbsign::app
