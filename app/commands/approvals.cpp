#include <unistd.h>

#include "app/cli/input.hpp"
#include "app/cli/report.hpp"
#include "app/cli/request_view.hpp"
#include "app/cli/signers.hpp"
#include "app/cli/terminal.hpp"
#include "app/commands/commands.hpp"
#include "app/wire/wire.hpp"

namespace hbsign::app {
namespace {

std::string path_of_request(const Arguments& arguments) {
  return "/v1/approvals/" + percent_encoded(arguments.required("ID"));
}

// The service sends a line for each file of a request.
std::vector<Json> fetch_request(Remote& remote, const Arguments& arguments) {
  std::vector<Json> files;
  remote.get(path_of_request(arguments), [&](const Json& line) { files.push_back(line); });
  return files;
}

std::vector<Json> decide(Remote& remote, const std::string& path) {
  std::vector<Json> files;
  remote.post(path, MemorySource{{}}, [&](const Json& line) { files.push_back(line); });
  return files;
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
  const std::optional<Secret> answer = ask("Approve this request? [y/N] ", Echo::on);
  if (!answer)
    throw Error{Failure::usage, "there is no terminal to ask at", "add --yes, or name the files"};
  if (text_of(*answer).starts_with('y') || text_of(*answer).starts_with('Y')) return;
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
    files = fetch_request(remote, arguments);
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
    const std::vector<Json> asked = fetch_request(remote, arguments);
    if (shows_first) report_request(asked);
    if (arguments.has("FILE")) {
      check_same_files(asked, arguments.all("FILE"));
    } else if (isatty(STDIN_FILENO) != 0 && !arguments.has("--yes")) {
      confirm_approval();
    }
  }
  const std::vector<Json> files = decide(remote, path_of_request(arguments));
  if (!shows_first) report_request(files);
  report_table({{"Approved: it has " + std::to_string(list_at(files.at(0), "approved_by").size()) +
                 " of " + std::to_string(whole_in(files.at(0), "quorum")) + " approvals"}});
  return 0;
}

int run_reject(const Arguments& arguments) {
  Remote remote = remote_from(arguments);
  report_request(decide(remote, path_of_request(arguments) + "/reject"));
  return 0;
}

Option id_argument() { return {"ID", "", "The request's approval id", Takes::one, true}; }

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
          {id_argument(),
           {"FILE", "", "Your own copy of each of the request's files", Takes::many},
           {"--yes", "", "Do not ask on a terminal"}}),
      {"hbsign approve 3f2a9c0d5e7b41a8b6c1d0e9f8a7b6c5 app.bin --server https://sign.example.com"},
      run_approve};
}

Command reject_command() {
  return {"reject",
          "Reject a request at a service, or withdraw your own",
          "The call that waits for it gets exit 7. One rejection is enough, and it is final.",
          with_server_options({id_argument()}),
          {"hbsign reject 3f2a9c0d5e7b41a8b6c1d0e9f8a7b6c5 --server https://sign.example.com"},
          run_reject};
}

}  // namespace hbsign::app
