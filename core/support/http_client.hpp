// Requests through libcurl. It honours HTTPS_PROXY and NO_PROXY.
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "core/support/error.hpp"
#include "core/support/stream.hpp"

namespace hbsign {

// Throws Error about `what` unless `url` is https, or http to loopback, with no password in it.
void check_url(const std::string& url, const std::string& what);

// What $SSL_CERT_FILE or $CURL_CA_BUNDLE names.
std::optional<std::string> ca_file_of_environment();

std::string percent_encoded(const std::string& text);
std::string percent_decoded(const std::string& text);

// The peer could not be reached, or the connection broke: the request may or may not have arrived.
struct ConnectionLost : Error {
  explicit ConnectionLost(const Error& error) : Error{error} {}
  using Error::Error;
};

struct HttpRequest {
  std::string url;
  std::string token = {};        // Sent as a bearer token, unless it is empty.
  const Source* body = nullptr;  // Makes it a POST.
  std::string body_type = {};
  std::chrono::seconds timeout = {};  // For all of it. 0 is none.
  bool may_take_long = false;         // A search or a new tree is silent for as long as it takes.
  std::string method = {};            // In place of GET or POST.
  std::vector<std::string> headers = {};  // Each is "Name: value".

  // For libcurl to sign with AWS's version 4: "aws:amz:REGION:SERVICE", and "USER:SECRET".
  std::optional<std::pair<std::string, std::string>> aws_signature = {};
};

// Keeps its connection between requests. For one thread at a time.
class HttpClient {
 public:
  // Servers are checked against `ca_file`, or else the system's authorities.
  // `checkpoint` is called at least once a second during a request, and throws to end it.
  HttpClient(const std::optional<std::string>& ca_file, std::function<void()> checkpoint);

  void set_checkpoint(std::function<void()> checkpoint) { checkpoint_ = std::move(checkpoint); }

  // Passes the answer's body to `sink` with its status, which it also returns. It follows no
  // redirect. Throws Error, ConnectionLost, and what `sink` or the body throws.
  unsigned send(const HttpRequest& request, const std::function<void(unsigned, ByteView)>& sink);

  // The body of a 200 answer of at most 1 MiB. A request with no token follows redirects, but never
  // from HTTPS to HTTP. Throws Error, which is ConnectionLost if another try may succeed.
  std::string fetch(HttpRequest request);

 private:
  std::function<void()> checkpoint_;
  std::string authorities_;  // A file, or with a slash at its end a folder.
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace hbsign
