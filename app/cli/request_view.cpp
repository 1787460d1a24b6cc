#include "app/cli/request_view.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "app/cli/report.hpp"
#include "app/wire/log_lines.hpp"
#include "app/wire/wire.hpp"

namespace hbsign::app {
namespace {

constexpr std::size_t half_a_hash = 32;

std::string with_commas(const Json& list) {
  std::string text;
  for (const Json& item : list) text += (text.empty() ? "" : ", ") + as_text(item).value_or("");
  return text;
}

// Those of these claims that the requester's token had.
std::string claims_named(const Json& file, std::initializer_list<const char*> names) {
  Json found = Json::array();
  for (const char* name : names) {
    if (const auto value = text_at(member(member(file, "by"), "claims"), name))
      found.push_back(name + (" " + in_safe_quotes(*value)));
  }
  return with_commas(found);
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
    if (!text.empty()) lines.push_back("  " + label + std::string(12 - label.size(), ' ') + text);
  };
  Json who = Json::array({"grant " + in_quotes(text_in(member(first, "by"), "grant"))});
  if (const std::string name = claims_named(first, {"actor", "user_login"}); !name.empty())
    who.push_back(name);
  for (const Json& id : list_at(first, "actor_ids"))
    who.push_back("id " + in_safe_quotes(as_text(id).value_or("")));
  add("asked by", with_commas(who));
  const std::string origin =
      claims_named(first, {"repository", "repository_id", "project_path", "project_id", "ref"});
  add("from", origin.empty() ? claims_named(first, {"sub"}) : origin);
  add("commit", claims_named(first, {"sha", "run_id", "job_id"}));
  add("request id", in_safe_quotes(text_in(first, "request_id")));
  add("options", with_commas(list_at(first, "options")));

  const Json& approvers = list_at(first, "approved_by");
  const std::optional<std::string> rejecter = text_at(first, "rejected_by");
  add("approvals", std::to_string(approvers.size()) + " of " +
                       std::to_string(whole_in(first, "quorum")) +
                       (approvers.empty() ? "" : ": " + with_commas(approvers)) +
                       (rejecter ? "; rejected by " + in_quotes(*rejecter)
                                 : "; open until " + text_in(first, "expires")));
  add("contents", (files.size() == 1 ? "1 file" : std::to_string(files.size()) + " files") +
                      facts_of(first, files, /*shared=*/true));
  return lines;
}

}  // namespace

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

}  // namespace hbsign::app
