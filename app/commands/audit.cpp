#include "state/log/audit.hpp"

#include "app/cli/input.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "core/sign/verification.hpp"
#include "formats/keys/public_key.hpp"
#include "formats/verify.hpp"
#include "state/keys/upkeep.hpp"

namespace hbsign::app {
namespace {

struct Verified {
  std::uint64_t index;
  Bytes signature;
};

bool is_fault_of_the_file(const Error& error) {
  return error.failure() == Failure::invalid || error.failure() == Failure::usage;
}

Verified verify_one(const formats::Published& published) {
  const sign::Verdict verdict = sign::verify(published.key, published.signature, published.message);
  if (!verdict.valid) throw Error{Failure::invalid, verdict.reason, ""};
  Bytes signature(published.key.scheme == Scheme::lms ? formats::hss_prefix_size : 0);
  append(signature, published.signature);
  return {static_cast<std::uint64_t>(verdict.facts.value().index), std::move(signature)};
}

// A detached signature covers the file whose name it extends. Throws Error if none verifies.
std::vector<Verified> verify_published(const InputFile& file, const std::string& path,
                                       const PublicKey& key) {
  std::optional<InputFile> content;
  const auto open_content = [&]() -> const Source& {
    return content.emplace(std::filesystem::path{path}.replace_extension(), "signed file");
  };
  std::vector<Verified> verified;
  std::exception_ptr first_failure;
  for (const formats::Published& published : formats::read_published(file, key, open_content)) {
    try {
      verified.push_back(verify_one(published));
    } catch (const Error& error) {
      if (!is_fault_of_the_file(error)) throw;
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  if (verified.empty()) std::rethrow_exception(first_failure);
  return verified;
}

using Counts = std::map<std::string, std::uint64_t>;  // By the finding's name.

void examine(state::SignatureAudit& audit, const std::string& path, const PublicKey& key,
             Counts& counts) {
  const InputFile file{path, "signature"};
  std::vector<Verified> verified;
  try {
    verified = verify_published(file, path, key);
  } catch (const Error& error) {
    if (!is_fault_of_the_file(error)) throw;
    ++counts["unverified"];
    report({{"file", path},
            {"finding", std::string{"unverified"}},
            {"reason", std::string{error.what()}}},
           {in_quotes(path) + ": unverified, so not counted: " + error.what()});
  }
  for (const auto& [index, signature] : verified) {
    const std::string finding = name_of(audit.add(index, signature));
    ++counts[finding];
    report({{"file", path}, {"finding", finding}, {"index", index}},
           {in_quotes(path) + ": index " + std::to_string(index) + ", " + finding});
  }
}

int run_audit(const Arguments& arguments) {
  state::Store store = open_store(arguments);
  const state::KeyRecord key = store.key(arguments.required("NAME"));

  // Signatures come first, and a reuse freezes the key even if something else then goes wrong.
  Counts counts;
  state::SignatureAudit audit{store, key};
  std::optional<Error> failure;
  for (const std::string& path : arguments.all("SIG")) {
    try {
      examine(audit, path, key.public_key, counts);
    } catch (const Error& error) {
      if (!failure) failure = error;
    }
  }
  if (const std::optional<std::string> reason = audit.conclude()) {
    throw Error{Failure::unsafe, *reason + "; key " + in_quotes(key.name) + " is now frozen",
                counts["reused"] > 0
                    ? "anyone may be able to forge with this key: retire it and replace it"
                    : "find the copy of the key that signed, stop it, then \"hbsign key recover\""};
  }
  if (failure) throw Error{*failure};

  const state::LogSummary summary = state::audit_log(store, key);
  const state::KeyStatus status = state::key_status(store, key);
  if (status.frozen) throw Error{*status.frozen};
  if (counts["unverified"] > 0) {
    warn(std::to_string(counts["unverified"]) +
         " of the files did not verify, and were not counted");
  }
  if (counts["skipped"] > 0) {
    warn(std::to_string(counts["skipped"]) + " of the signatures are unknown to the log, though " +
         "this store has skipped their indices");
  }
  report({{"key", key.name},
          {"clean", true},
          {"log_entries", summary.entries},
          {"signatures", summary.signatures},
          {"pending", summary.pending}},
         {"Key " + in_quotes(key.name) + " is clean: " + std::to_string(summary.entries) +
          " log entries, " + std::to_string(summary.signatures) + " signatures, " +
          std::to_string(summary.pending) + " reserved and not signed"});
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
