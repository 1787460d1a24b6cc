#include <filesystem>

#include "app/cli/checking.hpp"
#include "app/cli/exported_log.hpp"
#include "app/cli/input.hpp"
#include "app/cli/sign_request.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

using Counts = std::map<std::string, std::uint64_t>;  // By the finding's name.

// A detached signature covers the file whose name it extends, or with `prehash` perhaps its digest.
void examine(auto& audit, const PublicKey& key, const std::string& path,
             const std::optional<std::string>& prehash, Counts& counts) {
  const InputFile file{path, "signature"};
  std::optional<InputFile> content;
  const auto open_content = [&]() -> const Source& {
    return content.emplace(std::filesystem::path{path}.replace_extension(), "signed file");
  };
  const auto signatures = [&] {
    try {
      if (prehash)
        return state::verified_signatures(file, key, formats::prehashed(open_content, *prehash));
    } catch (const Error& error) {
      if (error.failure() != Failure::invalid) throw;
    }
    return state::verified_signatures(file, key, open_content);
  };
  try {
    for (const auto& [index, finding] : audit.examine(signatures())) {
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

void report_sound(const Fields::value_type& subject, const std::string& title,
                  const state::LogSummary& summary, Counts& counts) {
  const std::uint64_t unverified = counts["unverified"];
  const std::string unchecked =
      std::to_string(unverified) + " of the files did not verify, and could not be checked";
  if (unverified > 0) warn(unchecked);
  if (counts["skipped"] > 0) {
    warn(std::to_string(counts["skipped"]) + " of the signatures are unknown to the log, though " +
         "this store has skipped their indices");
  }
  report({subject,
          {"clean", unverified == 0},
          {"unverified", unverified},
          {"log_entries", summary.entries},
          {"signatures", summary.signatures},
          {"pending", summary.pending}},
         {title + (unverified == 0 ? " is clean: " : " has a sound log, but " + unchecked + ": ") +
          std::to_string(summary.entries) + " log entries, " + std::to_string(summary.signatures) +
          " signatures, " + std::to_string(summary.pending) + " reserved and not signed"});
}

int audit_export(const Arguments& arguments) {
  const std::string path = arguments.required("--log");
  const Bytes head = from_hex(arguments.required("--head")).value_or(Bytes{});
  if (head.size() != Sha256Digest{}.size()) {
    throw Error{Failure::usage, "--head is not 64 hexadecimal digits",
                "give the head that \"hbsign status\" showed when the log was exported"};
  }
  const PublicKey given = trusted_key(arguments);
  const PublicKey key = formats::convert(given, Scheme::hss).value_or(given);
  ExportedLog log{path, key, head};

  Counts counts;
  std::vector<std::string> files = arguments.all("SIG");
  if (const auto first = arguments.text("NAME")) files.insert(files.begin(), *first);
  for (const std::string& file : files)
    examine(log, key, file, arguments.text("--prehash"), counts);
  if (counts["reused"] > 0) {
    throw Error{Failure::unsafe, "an index was used twice",
                "anyone may be able to forge with this key: retire it and replace it"};
  }
  if (const std::uint64_t lacking = counts["unknown"] + counts["foreign"]; lacking > 0) {
    throw Error{Failure::unsafe, "the log lacks " + std::to_string(lacking) + " of the signatures",
                "a foreign one belongs in the log of another range, and a recent one in a later "
                "export; otherwise a copy of the key has signed"};
  }
  report_sound({"head", to_hex(head)}, "The key of " + in_quotes(path), log.summary(), counts);
  return 0;
}

int run_audit(const Arguments& arguments) {
  if (arguments.has("--log") || arguments.has("--head") || arguments.has("--pub")) {
    if (!arguments.has("--authenticate")) return audit_export(arguments);
    throw Error{Failure::usage, "--authenticate needs the store", "leave it out"};
  }
  const state::Key key = named_key(arguments);

  // Signatures come first, and a reuse freezes the key even if something else then goes wrong.
  Counts counts;
  state::Audit audit{key};
  std::optional<Error> failure;
  for (const std::string& path : arguments.all("SIG")) {
    try {
      examine(audit, key.info().public_key, path, arguments.text("--prehash"), counts);
    } catch (const Error& error) {
      if (!failure) failure = error;
    }
  }
  audit.conclude();
  if (failure) throw Error{*failure};

  const state::LogSummary summary = state::check_log(key);
  const state::KeyStatus status = key.status();
  const std::string name = in_quotes(key.info().name);
  if (status.frozen) throw Error{*status.frozen};
  if (status.key.reuse != state::Reuse::none) {
    throw Error{Failure::unsafe,
                "an earlier audit proved that key " + name + " used an index twice",
                "anyone may be able to forge with it: take it off your devices"};
  }
  if (const auto anonymous =
          arguments.has("--authenticate") ? state::check_macs(unlock(arguments, key)) : 0) {
    warn(std::to_string(anonymous) +
         " of the signatures were logged as in store format 1, with no " +
         "MAC, so nothing says who made them");
  }
  report_sound({"key", key.info().name}, "Key " + name, summary, counts);
  return 0;
}

}  // namespace

Command audit_command() {
  return {
      "audit",
      "Check a key's log, store and witness, and published signatures",
      "Only signatures that verify count, so FILE.sig needs its FILE beside it. An index that was "
      "used twice,\nor without this store, freezes the key (exit 4).",
      {{"NAME", "", "The key's name; leave it out with --log"},
       {"SIG", "", "Published signatures, images or containers", Takes::many},
       request_option("prehash"),
       {"--authenticate", "", "Unlock the key, and check who wrote each signed log entry",
        Takes::nothing},
       {"--log", "FILE", "Check this exported log, with no store; needs --head and --pub"},
       {"--head", "HEX", "The log's head, from the witness or someone whom you trust"},
       {"--pub", "FILE", "The public key of that log"},
       scheme_option("The scheme of a raw public key")},
      {"hbsign audit release", "hbsign audit release releases/*.sig releases/*.img",
       "hbsign audit --log release.log --head \"$HEAD\" --pub release.pub releases/*.img"},
      run_audit};
}

}  // namespace hbsign::app
