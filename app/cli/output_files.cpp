#include "app/cli/output_files.hpp"

#include <unistd.h>

#include "app/cli/input.hpp"
#include "app/wire/earlier_tries.hpp"

namespace hbsign::app {

Option output_dir_option() {
  return {"--output-dir", "DIR", "Write the outputs into this folder, and not beside their inputs"};
}

OutputFiles::OutputFiles(const Arguments& arguments, const std::vector<std::string>& inputs)
    : arguments_{arguments} {
  namespace fs = std::filesystem;
  if (inputs.size() > 1 && (arguments.has("--output") || std::ranges::count(inputs, "-") > 0)) {
    throw Error{Failure::usage, "-o and standard input go with one file only",
                "sign the files one by one, or name a folder with --output-dir"};
  }
  if (arguments.is_typed("--output-dir") && arguments.has("--output")) {
    throw Error{Failure::usage, "-o contradicts --output-dir", "give only one"};
  }
  for (const std::string& input : inputs) taken_.insert(resolved(input));
  const std::optional<std::string> folder = arguments.text("--output-dir");
  if (!folder || arguments.has("--output")) return;
  if (folder->empty() || inputs == std::vector<std::string>{"-"}) {
    throw Error{
        Failure::usage,
        folder->empty() ? "--output-dir is empty" : "standard input has no name for --output-dir",
        "name the output with -o, or check the variable that names the folder"};
  }
  folder_ = *folder;
  std::error_code problem;
  for (fs::path missing = *folder; !missing.empty() && !fs::exists(missing, problem) && !problem;
       missing = missing.parent_path())
    made_.push_back(missing);
  fs::create_directories(*folder, problem);
  if (!problem) return;
  throw Error{Failure::usage,
              "cannot make the folder " + in_quotes(*folder) + ": " + problem.message(),
              "check --output-dir"};
}

OutputFiles::~OutputFiles() {
  for (const std::filesystem::path& folder : made_) rmdir(folder.c_str());
}

std::string OutputFiles::placed(const std::string& path) const {
  return folder_ ? (*folder_ / std::filesystem::path{path}.filename()).string() : path;
}

Output OutputFiles::claim(const std::string& path, Content content) {
  Output output{path, content, arguments_.has("--force")};
  // A list may replace its --previous, since it holds all of that one's entries.
  output.refuse_if_input(arguments_, {"--expect-pub", "--results", "--cert", "--plain", "--issuer",
                                      "--subject-key", "--revoke"});
  if (output.blocked()) in_the_way_.insert(path);
  if (path == "-" || taken_.insert(output.target()).second) return output;
  throw Error{Failure::usage,
              "the output " + in_quotes(path) + " is also an input or another output of this call",
              folder_ ? "files of one name need a call and a folder each"
                      : "name each file once, and sign outputs in a call of their own"};
}

void OutputFiles::refuse_stranger(const Output& output, const Bytes& sha256) const {
  if (!in_the_way_.contains(output.path())) return;
  const Stream found = [&](const Sink& sink) { InputFile{output.path(), "output"}.stream(sink); };
  if (sha256.empty() || !std::filesystem::is_regular_file(output.path()) ||
      sha256_of(found) != sha256)
    output.refuse_if_blocked();
}

}  // namespace hbsign::app
