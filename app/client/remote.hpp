// The service as a command with --server sees it.
#pragma once

#include "app/cli/command.hpp"
#include "core/support/http_client.hpp"
#include "core/support/json.hpp"

namespace hbsign::app::service {

// `options`, then --server and those that go with it.
std::vector<Option> with_server_options(std::vector<Option> options);

// HBSIGN_SERVER gives way to a --store on the command line. Without a service it throws Error for
// the options that make no sense then.
bool uses_server(const Arguments& arguments);

// For a command that has no --server. Throws Error if the environment says to use one.
void refuse_server(const Arguments& arguments);

// Sleeps, and throws Error if it is interrupted.
void pause_for(std::chrono::duration<double> time);

enum class Lines { some, any };  // Whether an answer may be empty.

class Remote {
 public:
  using Visit = std::function<void(const Json&)>;

  explicit Remote(const Arguments& arguments);  // Throws Error.

  // Visits each line of the answer once. The request is repeated after a lost connection, so it
  // must be one that can be. Throws Error.
  void get(const std::string& path, const Visit& visit, Lines lines = Lines::some);
  void post(const std::string& path, const Source& body, const Visit& visit,
            Lines lines = Lines::some, bool may_take_long = false);

  static std::string path_of_key(const std::string& name);

 private:
  void call(HttpRequest request, const Visit& visit, Lines lines);
  void try_once(const HttpRequest& request, const Visit& visit);
  std::string token();

  std::string url_;
  HttpClient client_;
  std::string audience_;
  std::optional<std::string> token_file_;  // Read at each try, since it may have been renewed.
  std::optional<std::string> token_;  // Nothing in a GitHub job, which fetches one for each call.
};

}  // namespace hbsign::app::service
