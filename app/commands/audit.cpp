#include <filesystem>

#include "app/cli/input.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

using Counts = std::map<std::string, std::uint64_t>;  // By the finding's name.

// A detached signature covers the file whose name it extends.
void examine(state::Audit& audit, const std::string& path, Counts& counts) {
  const InputFile file{path, "signature"};
  std::optional<InputFile> content;
  const auto open_content = [&]() -> const Source& {
    return content.emplace(std::filesystem::path{path}.replace_extension(), "signed file");
  };
  try {
    for (const auto& [index, finding] : audit.examine(file, open_content)) {
      ++counts[name_of(finding)];
      report({{"file", path}, {"finding", name_of(finding)}, {"index", index}},
             {in_quotes(path) + ": index " + std::to_string(index) + ", " + name_of(finding)});
    }
  } catch (const Error& error) {
    if (error.failure() != Failure::invalid && error.failure() != Failure::usage) throw;
    ++counts["unverified"];
    report({{"file", path},
            {"finding", std::string{"unverified"}},
            {"reason", std::string{error.what()}}},
           {in_quotes(path) + ": unverified, so not counted: " + error.what()});
  }
}

int run_audit(const Arguments& arguments) {
  const state::Key key = named_key(arguments);

  // Signatures come first, and a reuse freezes the key even if something else then goes wrong.
  Counts counts;
  state::Audit audit{key};
  std::optional<Error> failure;
  for (const std::string& path : arguments.all("SIG")) {
    try {
      examine(audit, path, counts);
    } catch (const Error& error) {
      if (!failure) failure = error;
    }
  }
  audit.conclude();
  if (failure) throw Error{*failure};

  const state::LogSummary summary = key.check_log();
  const state::KeyStatus status = key.status();
  const std::string name = in_quotes(key.info().name);
  if (status.frozen) throw Error{*status.frozen};
  if (status.key.reuse != state::Reuse::none) {
    throw Error{Failure::unsafe,
                "an earlier audit proved that key " + name + " used an index twice",
                "anyone may be able to forge with it: take it off your devices"};
  }
  const std::uint64_t unverified = counts["unverified"];
  const std::string unchecked =
      std::to_string(unverified) + " of the files did not verify, and could not be checked";
  if (unverified > 0) warn(unchecked);
  if (counts["skipped"] > 0) {
    warn(std::to_string(counts["skipped"]) + " of the signatures are unknown to the log, though " +
         "this store has skipped their indices");
  }
  report({{"key", key.info().name},
          {"clean", unverified == 0},
          {"unverified", unverified},
          {"log_entries", summary.entries},
          {"signatures", summary.signatures},
          {"pending", summary.pending}},
         {"Key " + name +
          (unverified == 0 ? " is clean: " : " has a sound log, but " + unchecked + ": ") +
          std::to_string(summary.entries) + " log entries, " + std::to_string(summary.signatures) +
          " signatures, " + std::to_string(summary.pending) + " reserved and not signed"});
  return 0;
}

}  // namespace

Command audit_command() {
  return {
      "audit",
      "Check a key's log, store and witness, and published signatures",
      "Only signatures that verify count, so FILE.sig needs its FILE beside it. An index that was "
      "used twice,\nor without this store, freezes the key (exit 4).",
      {key_name_argument(), {"SIG", "", "Published signatures, images or containers", Takes::many}},
      {"hbsign audit release", "hbsign audit release releases/*.sig releases/*.img"},
      run_audit};
}

}  // namespace hbsign::app
