#include <nlohmann/json.hpp>
#include "app/cli/signers.hpp"
#include "app/commands/commands.hpp"
#include "app/wire/log_lines.hpp"
#include "app/wire/wire.hpp"

namespace hbsign::app {
namespace {

std::string with_commas(const Json& list) {
  std::string text;
  for (const Json& item : list) text += (text.empty() ? "" : ", ") + as_text(item).value_or("");
  return text;
}

// The service sends a line for each file of a request.
class RequestReport {
 public:
  void operator()(const Json& line) {
    std::vector<std::string> lines;
    if (std::exchange(last_id_, text_in(line, "approval_id")) != last_id_) {
      const Json& approvers = list_at(line, "approved_by");
      lines = {"Request " + last_id_ + " for key " + in_safe_quotes(text_in(line, "key")) +
                   ", open until " + text_in(line, "expires"),
               "  asked by    " + describe_by(member(line, "by")),
               "  request id  " + in_safe_quotes(text_in(line, "request_id")),
               "  options     " + with_commas(list_at(line, "options")),
               "  approvals   " + std::to_string(approvers.size()) + " of " +
                   std::to_string(whole_in(line, "quorum")) +
                   (approvers.empty() ? "" : ": " + with_commas(approvers))};
    }
    lines.push_back("  file        " + in_safe_quotes(text_in(line, "file")) +
                    describe_image(line));
    lines.push_back("    sha256    " + text_in(line, "sha256"));
    report_json(line, lines);
  }

  bool empty() const { return last_id_.empty(); }

 private:
  std::string last_id_;
};

int run_approvals(const Arguments& arguments) {
  RequestReport shown;
  remote_from(arguments).get("/v1/approvals", std::ref(shown), Lines::any);
  if (shown.empty()) note("no request is open");
  return 0;
}

int run_approve(const Arguments& arguments) {
  remote_from(arguments).post("/v1/approvals/" + percent_encoded(arguments.required("ID")),
                              MemorySource{{}}, RequestReport{});
  return 0;
}

}  // namespace

Command approvals_command() {
  return {"approvals",
          "List the requests that await approval at a service",
          "It shows who asked, and each file's hash, version and security counter.",
          with_server_options({}),
          {"hbsign approvals --server https://sign.example.com --token-file token"},
          run_approvals};
}

Command approve_command() {
  return {"approve",
          "Approve a request at a service",
          "Compare the file's hash with a build that you trust first: an approval cannot be taken "
          "back.",
          with_server_options({{"ID", "", "The request's approval id", Takes::one, true}}),
          {"hbsign approve 3f2a9c0d5e7b41a8b6c1d0e9f8a7b6c5 --server https://sign.example.com"},
          run_approve};
}

}  // namespace hbsign::app
