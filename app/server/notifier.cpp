#include "app/server/notifier.hpp"

#include <nlohmann/json.hpp>

#include "app/wire/evidence_text.hpp"
#include "app/wire/limits.hpp"
#include "core/support/http_client.hpp"
#include "core/support/printable.hpp"

namespace hbsign::app::server {
namespace {

constexpr std::size_t files_in_text = 5;
constexpr std::size_t longest_span = 300;

// In a code span, neither Slack nor Mattermost makes markup or a mention of the text. Slack's own
// three special characters must be entities even there.
std::string code_span(const std::string& text) {
  std::string span = "`";
  for (const char byte : printable(text.substr(0, longest_span))) {
    span += byte == '&'   ? "&amp;"
            : byte == '<' ? "&lt;"
            : byte == '>' ? "&gt;"
            : byte == '`' ? "\\x60"
                          : std::string{byte};
  }
  return span + (text.size() > longest_span ? "...`" : "`");
}

std::string message_text(const std::string& event, const std::string& grant, const Json& files) {
  const Json& first = files.at(0);
  std::string text =
      "Request " + code_span(first.at("approval_id")) + " for key " + code_span(first.at("key"));
  if (event == "reject") return text + " was rejected by " + code_span(grant) + ".";
  const std::string quorum = json_line(first.at("quorum"));
  if (event == "approve") {
    return text + " was approved by " + code_span(grant) + ", and has " +
           std::to_string(first.at("approved_by").size()) + " of " + quorum + " approvals.";
  }
  text +=
      " waits for approvals: " + quorum + ".\nAsked by " + code_span(describe_by(first.at("by")));
  for (std::size_t at = 0; at < std::min(files.size(), files_in_text); ++at) {
    text += "\n" + code_span(files[at].at("file")) + describe_image(files[at]);
  }
  if (files.size() > files_in_text)
    text += "\nand " + std::to_string(files.size() - files_in_text) + " more files";
  return text;
}

}  // namespace

void Notifier::post(const std::string& url, const std::string& event, const std::string& grant,
                    const Json& files) {
  Json body = Json::object(
      {{"text", message_text(event, grant, files)}, {"event", event}, {"grant", grant}});
  for (const char* name : {"approval_id", "key", "request_id", "approved_by", "quorum", "expires"})
    body[name] = files.at(0).at(name);
  const std::scoped_lock lock{mutex_};
  if (queue_.size() == limits::notifications)
    return hooks_.log(Level::warning,
                      "a notification was dropped, since too many wait for the webhook");
  queue_.emplace_back(url, json_line(body));
  if (!thread_.joinable()) thread_ = std::jthread{std::bind_front(&Notifier::deliver_all, this)};
  changed_.notify_one();
}

// The URL is a secret, and errors name only its host.
void Notifier::deliver_all(const std::stop_token& stop) {
  const auto checkpoint = [&] {
    if (stop.stop_requested()) throw std::runtime_error{"the service is stopping"};
  };
  HttpClient client{ca_file_of_environment(), checkpoint};
  for (;;) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, stop, [&] { return !queue_.empty(); });
    if (stop.stop_requested()) return;
    const auto [url, text] = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    try {
      const MemorySource body{to_bytes(bytes_of(text))};
      const unsigned status = client.send({.url = url,
                                           .body = &body,
                                           .body_type = "application/json",
                                           .timeout = limits::notification_time},
                                          [](unsigned, ByteView) {});
      if (status / 100 != 2) throw std::runtime_error{"HTTP status " + std::to_string(status)};
    } catch (const std::exception& error) {
      hooks_.log(Level::warning, std::string{"the webhook missed a notification: "} + error.what());
    }
  }
}

}  // namespace hbsign::app::server
