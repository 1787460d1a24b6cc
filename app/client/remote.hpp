// The service as its clients see it.
#pragma once

#include "core/support/hooks.hpp"
#include "core/support/http_client.hpp"
#include "core/support/json.hpp"
#include "state/store/key_info.hpp"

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

  // Both visit each line of the answer once. The request is repeated after a lost connection, so it
  // must be one that can be.
  void get(const std::string& path, const Visit& visit, Lines lines = Lines::some);
  void post(const std::string& path, const Source& body, const Visit& visit,
            bool may_take_long = false);

  static std::string path_of_key(const std::string& name);
  state::KeyInfo key(const std::string& name);  // It does not tell how much is left.

  const Hooks& hooks() const { return hooks_; }
  void pause_for(Seconds time) const;

 private:
  void call(HttpRequest request, const Visit& visit, Lines lines);
  void try_once(const HttpRequest& request, const Visit& visit);

  std::string url_;
  std::function<std::string()> token_;
  Hooks hooks_;
  HttpClient client_;
};

}  // namespace hbsign::app
