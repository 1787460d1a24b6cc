#include <algorithm>

#include "app/cli/format_options.hpp"
#include "app/cli/sign_call.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_sign(const Arguments& arguments) {
  SignCall{arguments}.run();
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
      {"--request-id", "ID", "Make the call repeatable: a retry gets the same signature back"},
      {"--expect-pub", "FILE", "Refuse to sign with any key but this one"},
      force_option()};
  std::ranges::move(tuning_options(), std::back_inserter(options));
  std::ranges::move(format_options(), std::back_inserter(options));
  return {
      "sign",
      "Sign files, spending one index on each",
      "raw and lms write FILE.sig, image and mcuboot-lms FILE.img, cms FILE.p7s and cose "
      "FILE.cose.\nTuning a raw or lms signature appends a counter to the message, so it writes "
      "FILE.tuned and\nFILE.tuned.sig; ship those two. With -o NAME they are NAME and NAME.sig.",
      options,
      {"hbsign sign --key release firmware.bin",
       "hbsign sign --key release --tune 27 --format image --image-version 1.4.0 firmware.bin",
       "hbsign sign --key release --request-id build-1234 --json a.bin b.bin"},
      run_sign};
}

}  // namespace hbsign::app
