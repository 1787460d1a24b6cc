// An OpenID Connect issuer that the policy trusts, and the keys that it signs tokens with.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "app/server/identity/jws.hpp"

namespace hbsign::app::service {

class Issuer {
 public:
  struct Settings {
    std::string url;
    std::string audience;
    std::optional<std::string> jwks_file;  // Without it, keys come from the discovery document.
    std::optional<std::string> ca_file;
    std::vector<std::string> actor_claims;  // Those that name the person behind a token.
  };

  // Throws Error for a bad URL or file. The issuer is not contacted before its first token.
  explicit Issuer(Settings settings);

  const std::string& url() const { return settings_.url; }
  const std::vector<std::string>& actor_claims() const { return settings_.actor_claims; }

  // Throws Error: `denied` unless `token` is this issuer's, for us and valid now, or `retry` if the
  // issuer's keys cannot be had. Safe to call from many threads.
  void check(const Jws& token);

 private:
  using Clock = std::chrono::steady_clock;

  bool verifies(const Jws& token);
  Json remembered_keys();
  Json fresh_keys();
  Json discover_patiently() const;
  Json discover() const;

  const Settings settings_;
  std::mutex mutex_;  // For what follows.
  std::condition_variable fetched_;
  Json keys_;
  Clock::time_point keys_asked_for_;  // When the fetch began that gave them.
  Clock::time_point last_asked_;      // Likewise for the last one that ended, well or not.
  std::string fault_;
  bool fetching_ = false;
  unsigned waiting_ = 0;
};

}  // namespace hbsign::app::service
