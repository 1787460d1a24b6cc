// The service as its clients see it.
#pragma once

#include "core/support/hooks.hpp"
#include "core/support/http_client.hpp"
#include "core/support/json.hpp"
#include "state/protocol/request.hpp"

namespace hbsign::app {

using Seconds = std::chrono::duration<double>;

enum class Lines { some, any };  // Whether an answer may be empty.

// Every call throws Error.
class Remote {
 public:
  using Visit = std::function<void(const Json&)>;

  // `token` is asked at each try.
  Remote(const std::string& url, const std::optional<std::string>& ca_file,
         std::function<std::string()> token, Hooks hooks);

  // Each gives every line of the answer once. The request is repeated after a lost connection, so
  // it must be one that can be.
  void get(const std::string& path, const Visit& visit, Lines lines = Lines::some);
  std::vector<Json> get(const std::string& path);
  std::vector<Json> post(const std::string& path, ByteView content = {});

  // Sends the manifest, the files of its options and then the items. The answer must have one line
  // for each item, which `visit` sees as it arrives.
  std::vector<Json> post_call(const std::string& path, const Json& manifest, ByteView attachments,
                              const std::vector<state::Item>& items, bool may_take_long,
                              const std::function<void(std::size_t item, const Json&)>& visit);

  static std::string path_of_key(const std::string& name);
  state::KeyInfo key(const std::string& name);  // It does not tell how much is left.

  const Hooks& hooks() const { return hooks_; }
  void pause_for(Seconds time) const;

 private:
  void call(HttpRequest request, const Visit& visit, Lines lines = Lines::some);
  void try_once(const HttpRequest& request, const Visit& visit);

  std::string url_;
  std::function<std::string()> token_;
  Hooks hooks_;
  HttpClient client_;
};

}  // namespace hbsign::app
