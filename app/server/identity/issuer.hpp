// An OpenID Connect issuer that the policy trusts, and the keys that it signs tokens with.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "app/server/identity/jws.hpp"

namespace hbsign::app::server {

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
  std::atomic<unsigned> waiting_ = 0;  // For their turn at `fetching_`.
  std::mutex fetching_;                // For all that follows.
  Clock::time_point last_asked_;       // When the last fetch began, whether it failed or not.
  std::string fault_;

  std::mutex mutex_;  // Either lock lets these two be read, and a change needs both.
  Json keys_;
  Clock::time_point keys_asked_for_;  // When the fetch began that gave them.
};

}  // namespace hbsign::app::server
