// `approvals`, `approve` and `reject`, and a request for approval as people read it.
#include <sys/ioctl.h>
#include <unistd.h>

#include "app/cli/input.hpp"
#include "app/cli/report.hpp"
#include "app/cli/signers.hpp"
#include "app/cli/terminal.hpp"
#include "app/commands/commands.hpp"
#include "app/wire/evidence_text.hpp"
#include "app/wire/wire.hpp"

namespace hbsign::app {
namespace {

constexpr std::size_t half_a_hash = 32;

// Those of these claims that the requester's token had.
std::string claims_named(const Json& file, std::initializer_list<const char*> names) {
  Json found = Json::array();
  for (const char* name : names) {
    if (const auto value = text_at(member(member(file, "by"), "claims"), name))
      found.push_back(name + (" " + in_safe_quotes(*value)));
  }
  return plain_text(found);
}

// The version and counter of `file`: those that all the files have, or else the others.
std::string facts_of(const Json& file, const std::vector<Json>& files, bool shared) {
  Json facts = Json::object();
  for (const char* name : {"image_version", "security_counter"}) {
    const auto agrees = [&](const Json& other) {
      return member(other, name) == member(file, name);
    };
    if (std::ranges::all_of(files, agrees) == shared) facts[name] = member(file, name);
  }
  return describe_image(facts);
}

std::vector<std::string> heading_of(const std::vector<Json>& files) {
  const Json& first = files.at(0);
  std::vector<std::string> lines{"Request " + text_in(first, "approval_id") + " for key " +
                                 in_quotes(text_in(first, "key"))};
  const auto add = [&](const std::string& label, const std::string& text) {
    if (!text.empty()) lines.push_back(fmt::format("  {:<12}{}", label, text));
  };
  Json who = Json::array({"grant " + in_quotes(text_in(member(first, "by"), "grant"))});
  if (const std::string name = claims_named(first, {"actor", "user_login"}); !name.empty())
    who.push_back(name);
  for (const Json& id : list_at(first, "actor_ids"))
    who.push_back("id " + in_safe_quotes(as_text(id).value_or("")));
  add("asked by", plain_text(who));
  const std::string origin =
      claims_named(first, {"repository", "repository_id", "project_path", "project_id", "ref"});
  add("from", origin.empty() ? claims_named(first, {"sub"}) : origin);
  add("commit", claims_named(first, {"sha", "run_id", "job_id"}));
  add("request id", in_safe_quotes(text_in(first, "request_id")));
  add("options", plain_text(list_at(first, "options")));

  const Json& approvers = list_at(first, "approved_by");
  const std::optional<std::string> rejecter = text_at(first, "rejected_by");
  add("approvals", fmt::format("{} of {}{}; {}", approvers.size(), whole_in(first, "quorum"),
                               approvers.empty() ? "" : ": " + plain_text(approvers),
                               rejecter ? "rejected by " + in_quotes(*rejecter)
                                        : "open until " + text_in(first, "expires")));
  add("contents", counted(files.size(), "file") + facts_of(first, files, /*shared=*/true));
  return lines;
}

// What its files share once, and then a line for each. Under --json it prints the service's lines.
void report_request(const std::vector<Json>& files) {
  const auto line_of = [&](const Json& file, std::size_t digits) {
    return "  file " + text_in(file, "sha256").substr(0, digits) + " " +
           in_safe_quotes(text_in(file, "file")) + facts_of(file, files, /*shared=*/false);
  };
  // Half a hash still tells any two files apart, and keeps each of many on one row of a terminal.
  winsize screen{};
  const auto wraps = [&](const Json& file) {
    return line_of(file, std::string::npos).size() > screen.ws_col;
  };
  const bool is_narrow = files.size() > 1 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) == 0 &&
                         std::ranges::any_of(files, wraps);

  std::vector<std::string> lines = heading_of(files);
  for (const Json& file : files) {
    lines.push_back(line_of(file, is_narrow ? half_a_hash : std::string::npos));
    report(file, std::exchange(lines, {}));
  }
}

// The service answers with a line for each file of the request.
std::string path_of_request(const Arguments& arguments) {
  return "/v1/approvals/" + percent_encoded(arguments.required("ID"));
}

// An id stands for its files for good, so they cannot change between this check and the approval.
void check_same_files(std::vector<Json> asked, const std::vector<std::string>& paths) {
  const std::string hint = "nothing was approved; give exactly the request's files, or reject it";
  for (const std::string& path : paths) {
    const std::string hash = to_hex(sha256_of(stream_of(InputFile{path, "file"})));
    const auto same = std::ranges::find_if(
        asked, [&](const Json& file) { return text_in(file, "sha256") == hash; });
    if (same == asked.end())
      throw Error{Failure::invalid,
                  "the request has no file with the content of " + in_quotes(path), hint};
    asked.erase(same);
  }
  if (asked.empty()) return;
  throw Error{Failure::invalid,
              "the request has " + std::to_string(asked.size()) +
                  " more than the files given, such as " +
                  in_safe_quotes(text_in(asked.front(), "file")),
              hint};
}

void confirm_approval() {
  const std::optional<bool> answer = ask_yes_or_no("Approve this request?");
  if (!answer)
    throw Error{Failure::usage, "there is no terminal to ask at", "add --yes, or name the files"};
  if (*answer) return;
  throw Error{Failure::usage, "the request was not approved",
              "to refuse it for good, run \"hbsign reject\""};
}

int run_approvals(const Arguments& arguments) {
  Remote remote = remote_from(arguments);
  std::vector<Json> files;
  const auto take = [&](const Json& line) {
    if (!files.empty() && text_in(files.front(), "approval_id") != text_in(line, "approval_id"))
      report_request(std::exchange(files, {}));
    files.push_back(line);
  };
  if (arguments.has("ID")) {
    files = remote.get(path_of_request(arguments));
  } else {
    remote.get("/v1/approvals", take, Lines::any);
  }
  files.empty() ? note("no request is open") : report_request(files);
  return 0;
}

int run_approve(const Arguments& arguments) {
  Remote remote = remote_from(arguments);
  const bool shows_first =
      isatty(STDOUT_FILENO) != 0 && !report_style().json && !report_style().quiet;
  if (shows_first || arguments.has("FILE")) {
    const std::vector<Json> asked = remote.get(path_of_request(arguments));
    if (shows_first) report_request(asked);
    if (arguments.has("FILE")) {
      check_same_files(asked, arguments.all("FILE"));
    } else if (isatty(STDIN_FILENO) != 0 && !arguments.has("--yes")) {
      confirm_approval();
    }
  }
  const std::vector<Json> files = remote.post(path_of_request(arguments));
  if (!shows_first) report_request(files);
  report_table({{"Approved: it has " + std::to_string(list_at(files.at(0), "approved_by").size()) +
                 " of " + counted(whole_in(files.at(0), "quorum"), "approval")}});
  return 0;
}

int run_reject(const Arguments& arguments) {
  report_request(remote_from(arguments).post(path_of_request(arguments) + "/reject"));
  return 0;
}

const Option id_argument{"ID", "", "The request's approval id", Takes::one, true};

}  // namespace

Command approvals_command() {
  return {
      "approvals",
      "List the requests that await approval at a service",
      "It shows who asked, from which commit, and each file's hash, version and security counter.",
      with_server_options({{"ID", "", "Only the request with this approval id"}}),
      {"hbsign approvals --server https://sign.example.com --token-file token"},
      run_approvals};
}

Command approve_command() {
  return {
      "approve",
      "Approve a request at a service",
      "Give the files of a build that you trust, and it approves only if they are exactly the "
      "request's. On a terminal it shows the request first and, if you give no files, asks.",
      with_server_options(
          {id_argument,
           {"FILE", "", "Your own copy of each of the request's files", Takes::many},
           {"--yes", "", "Do not ask on a terminal"}}),
      {"hbsign approve 3f2a9c0d5e7b41a8b6c1d0e9f8a7b6c5 app.bin --server https://sign.example.com"},
      run_approve};
}

Command reject_command() {
  return {"reject",
          "Reject a request at a service, or withdraw your own",
          "The call that waits for it gets exit 7. One rejection is enough, and it is final.",
          with_server_options({id_argument}),
          {"hbsign reject 3f2a9c0d5e7b41a8b6c1d0e9f8a7b6c5 --server https://sign.example.com"},
          run_reject};
}

}  // namespace hbsign::app
