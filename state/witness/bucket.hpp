// The three calls that a witness needs of an S3 server. libcurl speaks HTTP and signs the requests.
#pragma once

#include <atomic>
#include <map>
#include <set>

#include "core/support/hooks.hpp"
#include "core/support/http_client.hpp"

namespace hbsign::state {

// Keys are relative to the URL's prefix. A call is tried again while the server is busy or out of
// reach, and then throws Error, in which no credential ever stands.
class Bucket {
 public:
  // `url` is s3://BUCKET/PREFIX. The environment has all else, and no other source is ever asked.
  Bucket(const std::string& url, Hooks hooks);

  std::optional<Bytes> get(const std::string& key);

  // Asks for all at once, each on a connection of its own, and gives those that come at the first
  // try. Only get() can say what is the matter with the others. A server that keeps some waiting
  // may serve only a few connections, so from then on this gives nothing.
  std::map<std::string, Bytes> try_to_get(const std::vector<std::string>& keys);

  // With If-None-Match. Returns false if the object exists, even if an earlier try made it.
  bool create(const std::string& key, const Bytes& content);

  std::optional<std::string> first_key(const std::string& prefix);
  std::vector<std::string> keys(const std::string& prefix);
  std::vector<std::string> folders(const std::string& prefix);  // Those that start so, at the top.

  const std::string& endpoint() const { return endpoint_; }
  const std::string& description() const { return description_; }

 private:
  struct Credentials {
    std::string user_and_secret;
    std::string session_token;
    bool operator==(const Credentials&) const = default;
  };
  struct Answer {
    unsigned status = 0;
    std::string body = {};
  };

  enum class Listing { first_key, keys, folders };

  static Credentials read_credentials();
  Answer send_with(HttpClient& client, const std::string& path, const Bytes* content) const;
  Answer send_once(const std::string& path, const Bytes* content);
  Answer send(const std::string& path, const Bytes* content, const std::set<unsigned>& expected);
  bool renew_credentials();
  Error refusal(const Answer& answer) const;

  // Passes each listed key or folder to `visit`, for as long as that returns true.
  void list(const std::string& prefix, Listing listing,
            const std::function<bool(const std::string&)>& visit);

  Hooks hooks_;
  std::string description_;
  std::string prefix_;
  std::string region_;
  std::string endpoint_;  // With the bucket in it.
  Credentials credentials_;
  HttpClient client_;
  bool has_answered_ = false;

  std::vector<HttpClient> side_clients_;  // For try_to_get(), whose threads must not call a hook.
  std::atomic<bool> side_clients_stopped_ = false;
};

}  // namespace hbsign::state
