#include <filesystem>
#include <list>
#include <set>

#include <nlohmann/json.hpp>
#include "app/cli/changes.hpp"
#include "app/cli/checking.hpp"
#include "app/cli/exported_log.hpp"
#include "app/cli/input.hpp"
#include "app/cli/log_options.hpp"
#include "app/cli/sign_request.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "core/support/sha256.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

// A detached signature covers the file whose name it extends, or with --prehash perhaps its digest.
void add_file(state::Audit& audit, const std::string& path, const Arguments& arguments) {
  const InputFile file{path, "signature"};
  std::list<InputFile> opened;
  const auto content_in = [&](const std::string& name) -> formats::ContentFile {
    return [&opened, name]() -> const Source& { return opened.emplace_back(name, "signed file"); };
  };
  std::vector contents{content_in(std::filesystem::path{path}.replace_extension())};
  if (const auto hash = arguments.text("--prehash"))
    contents.insert(contents.begin(), formats::prehashed(contents.front(), *hash));
  for (const std::string& twin : arguments.all("--plain")) contents.push_back(content_in(twin));
  // The reader of every format looks at the file, which would cost some dozens of system calls.
  constexpr std::uint64_t most_in_memory = 1 << 20;
  if (file.size() > most_in_memory) return audit.add_file(path, file, contents);
  audit.add_file(path, MemorySource{read_all(file)}, contents);
}

void report_lines(const state::Audit& audit) {
  const ManyResults buffered;
  for (const state::AuditLine& line : audit.lines()) {
    Json fields{{"file", line.file}, {"finding", name_of(line.finding)}};
    if (line.index) {
      fields["index"] = *line.index;
    } else {
      fields["reason"] = line.reason;
    }
    report(fields, {in_safe_quotes(line.file) + ": " +
                    (line.index ? "index " + std::to_string(*line.index) + ", " : "") +
                    name_of(line.finding) + (line.index ? "" : ": " + line.reason)});
  }
}

int report_summary(const state::Audit& audit, const Json& subject, const std::string& title) {
  const state::AuditSummary& summary = audit.summary();
  const std::optional<Error> shortfall = audit.shortfall();
  Json record = subject;
  record.update({{"clean", !shortfall},
                 {"unverified", audit.count(state::Finding::unverified)},
                 {"log_entries", summary.entries},
                 {"signatures", summary.signatures},
                 {"pending", summary.pending},
                 {"gaps", summary.gaps},
                 {"signatures_by", summary.signatures_by}});
  std::vector lines{title + (shortfall ? " has a sound log: " : " is clean: ") +
                    counted(summary.entries, "log entry", "log entries") + ", " +
                    counted(summary.signatures, "signature") + ", " +
                    std::to_string(summary.pending) + " reserved and not signed"};
  for (const auto& [who, number] : summary.signatures_by)
    lines.push_back("  " + std::to_string(number) + " by " + in_safe_quotes(who));
  record["split_off"] = Json::array();
  for (const auto& [first, end] : summary.elsewhere) {
    record["split_off"].push_back(describe_range(first, end));
    lines.push_back("  This does not cover " + describe_range(first, end) +
                    ", whose log is elsewhere");
  }
  if (shortfall) record.update(error_fields(*shortfall));
  report(record, lines);
  if (shortfall && !report_style().json) report_error(*shortfall);
  return shortfall ? static_cast<int>(shortfall->failure()) : 0;
}

// What the readable files prove counts, and freezes the key, even if another cannot be read.
int run_one(const Arguments& arguments, const PublicKey& key, const std::vector<std::string>& files,
            const std::function<void(state::Audit&)>& add_logs, const Json& subject,
            const std::string& title) {
  state::Audit audit{key, {arguments.has("--complete"), period_from(arguments)}};
  std::optional<Error> unread;
  for (const std::string& path : files) {
    try {
      add_file(audit, path, arguments);
    } catch (const Error& error) {
      if (!unread) unread = error;
    }
  }
  try {
    add_logs(audit);
  } catch (const Error&) {
    if (audit.summary().entries > 0) report_lines(audit);
    throw;
  }
  report_lines(audit);
  if (unread) throw Error{*unread};
  return report_summary(audit, subject, title);
}

int audit_without_store(const Arguments& arguments) {
  arguments.refuse({"--authenticate"}, "needs the store", "leave it out");
  const bool exported = arguments.has("--log") || arguments.has("--head");
  if (!exported && !arguments.has("--witness")) {
    throw Error{Failure::usage, "--pub needs a log to check",
                "give --witness, or an export with --log and --head"};
  }
  const PublicKey given = trusted_key(arguments);
  const PublicKey key = formats::convert(given, Scheme::hss).value_or(given);
  std::vector<std::string> files = arguments.all("SIG");
  if (const auto first = arguments.text("NAME")) files.insert(files.begin(), *first);
  const std::string title = "The key in " + in_quotes(arguments.required("--pub"));
  if (exported) {
    const Bytes head = head_from(arguments);
    const auto log = exported_log(arguments.required("--log"), key, head);
    return run_one(
        arguments, key, files, [&](state::Audit& audit) { audit.add_export(log); },
        {{"head", to_hex(head)}}, title);
  }
  const auto add_logs = [&](state::Audit& audit) {
    state::audit_witness(audit, arguments.required("--witness"), command_hooks());
  };
  return run_one(arguments, key, files, add_logs, {{"fingerprint", to_hex(sha256(key.bytes))}},
                 title);
}

std::uint64_t authenticate(const Arguments& arguments, const state::Key& key) {
  const state::Unproven unproven = state::check_macs(unlock(arguments, key));
  if (unproven.signatures > 0) {
    warn(std::to_string(unproven.signatures) +
         " of the signatures were logged as in store format 1, with no MAC, so nothing says who "
         "made them");
  }
  for (const auto& [range, entry] : unproven.entries) {
    warn("who made log entry " + std::to_string(entry) + " of " + in_quotes(range) +
         " is unproven: a key can be retired or frozen without being opened");
  }
  return unproven.entries.size();
}

// The store as a whole is checked with each key until it has passed.
int audit_key(const Arguments& arguments, const state::Key& key, bool& store_has_passed) {
  Json subject{{"key", key.info().name}};
  const auto add_logs = [&](state::Audit& audit) {
    if (store_has_passed) {
      state::audit_ranges(audit, key, author_from(arguments));
    } else {
      state::audit_store(audit, key, author_from(arguments));
    }
    store_has_passed = true;
    if (arguments.has("--authenticate")) subject["unproven"] = authenticate(arguments, key);
  };
  return run_one(arguments, key.info().public_key, arguments.all("SIG"), add_logs, subject,
                 "Key " + in_quotes(key.info().name));
}

// One key's trouble does not hide another's. A key's audit covers all of its ranges.
int audit_every_key(const Arguments& arguments) {
  period_from(arguments);
  arguments.refuse({"--complete"}, "needs a key and its files", "give NAME and the files");
  arguments.refuse({"--authenticate"}, "unlocks one key", "give its name");
  int worst = 0;
  bool store_has_passed = false;
  std::set<std::string> done;
  for (const state::Key& key : open_store(arguments).keys()) {
    if (!done.insert(key.info().fingerprint()).second) continue;
    try {
      worst = std::max(worst, audit_key(arguments, key, store_has_passed));
    } catch (const Error& error) {
      if (error.failure() == Failure::interrupted) throw;
      report_error(error, {{"key", key.info().name}});
      worst = std::max(worst, static_cast<int>(error.failure()));
    }
  }
  return worst;
}

int run_audit(const Arguments& arguments) {
  if (arguments.has("--log") || arguments.has("--head") || arguments.has("--pub"))
    return audit_without_store(arguments);
  if (!arguments.has("NAME")) return audit_every_key(arguments);
  bool store_has_passed = false;
  return audit_key(arguments, named_key(arguments), store_has_passed);
}

}  // namespace

Command audit_command() {
  return {
      "audit",
      "Check a key's log, store and witness, and published signatures",
      "It exits with 1 unless every file verifies and is in the log, so FILE.sig needs its FILE "
      "beside it. An index that was used twice, or without this store, freezes the key (exit 4).",
      {{"NAME", "", "The key's name (default: every key); leave it out with --pub"},
       {"SIG", "", "Published signatures, images or containers", Takes::many},
       request_option("prehash"),
       {"--plain", "FILE", "The clear twin of an encrypted image; may be repeated", Takes::many},
       {"--complete", "", "Every logged signature must be among the files"},
       since_option,
       until_option,
       {"--authenticate", "", "Unlock the key, and check who wrote each log entry"},
       {"--pub", "FILE", "Use no store: check this key's log in --witness, or in --log"},
       {"--log", "FILE", "An exported log; needs --head and --pub"},
       {"--head", "HEX", "That log's head, from the witness or someone whom you trust"},
       scheme_option("The scheme of a raw public key")},
      {"hbsign audit release releases/*.sig releases/*.img", "hbsign audit --since 2030-01-01",
       "hbsign audit --pub release.pub --witness s3://signing/witness --complete releases/*.img",
       "hbsign audit --log release.log --head \"$HEAD\" --pub release.pub releases/*.img"},
      run_audit};
}

}  // namespace hbsign::app
