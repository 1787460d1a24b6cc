#include "app/server/identity/issuer.hpp"

#include <nlohmann/json.hpp>

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <thread>

#include "app/wire/limits.hpp"
#include "core/support/file.hpp"
#include "core/support/http_client.hpp"
#include "core/support/text.hpp"

namespace hbsign::app::server {
namespace {

constexpr std::chrono::minutes key_lifetime{5};
constexpr std::chrono::seconds fetch_interval{1};  // Strangers cannot make us ask more often.
constexpr std::chrono::seconds fetch_time{5};
constexpr std::array retry_pauses{std::chrono::milliseconds{250}, std::chrono::milliseconds{750}};
constexpr unsigned max_waiting = 64;
constexpr double clock_skew = 30;  // Seconds by which the issuer's clock may be ahead.

Error bad_token(const std::string& fault) {
  return {Failure::denied, "the token " + fault,
          "get a new one from the issuer, for the audience that the service's policy names"};
}

// The list in a JWK Set (RFC 7517, Section 5).
Json keys_in(const std::string& text, const std::string& what) {
  Json keys = member(parse_json(text, what), "keys");
  if (keys.is_array()) return keys;
  throw Error{Failure::usage, what + " has no list of \"keys\"", "use the issuer's JWK Set"};
}

Json keys_in_file(const std::string& path) {
  Bytes file(limits::text_file);
  file.resize(File::open(path, O_RDONLY).read_at(0, file));
  return keys_in(std::string{text_of(to_utf8(file).value_or(Secret{}))},
                 "the JWK Set " + in_quotes(path));
}

bool any_signed(const Json& keys, const Jws& token) {
  return std::ranges::any_of(keys, [&](const Json& key) { return token.signed_by(key); });
}

}  // namespace

Issuer::Issuer(Settings settings) : settings_{std::move(settings)} {
  require_jose();
  if (settings_.jwks_file) {
    keys_in_file(*settings_.jwks_file);
  } else {
    check_url(settings_.url, "an issuer with no \"jwks_file\"");
  }
}

// RFC 7519, Section 4.1.
void Issuer::check(const Jws& token) {
  if (!token.has_usable_header()) throw bad_token("is not plainly signed with RSA or ECDSA");
  const Json& claims = token.claims();
  const auto is_us = [&](const Json& audience) { return as_text(audience) == settings_.audience; };
  if (!is_us(member(claims, "aud")) && std::ranges::none_of(list_at(claims, "aud"), is_us)) {
    throw bad_token("is for another audience");
  }
  const double now =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  const auto time_at = [&](const char* name) {
    const Json& time = member(claims, name);
    return time.is_number() ? std::optional{time.get<double>()} : std::nullopt;
  };
  const std::optional<double> expiry = time_at("exp");
  if (!expiry || now >= *expiry) throw bad_token(expiry ? "has expired" : "has no expiry time");
  for (const char* start : {"nbf", "iat"}) {
    if (!member(claims, start).is_null() &&
        time_at(start).value_or(*expiry + clock_skew) > now + clock_skew) {
      throw bad_token("is not valid yet");
    }
  }
  if (!verifies(token)) throw bad_token("is not signed by its issuer");
}

bool Issuer::verifies(const Jws& token) {
  const Json known = remembered_keys();
  if (any_signed(known, token)) return true;
  try {
    return any_signed(settings_.jwks_file ? keys_in_file(*settings_.jwks_file) : fresh_keys(),
                      token);
  } catch (const std::runtime_error& error) {
    if (std::ranges::any_of(known, [&](const Json& key) { return token.names(key); })) {
      return false;
    }
    // The cause may name a path or an address, and this caller may be a stranger, so it is the
    // subject.
    throw Error{Failure::retry, "the keys of the token's issuer cannot be had",
                "try again; the service's operator finds the cause in its own log", Reason::other,
                settings_.jwks_file.value_or(url()) + ": " + error.what()};
  }
}

Json Issuer::remembered_keys() {
  const std::scoped_lock lock{mutex_};
  return Clock::now() - keys_asked_for_ < key_lifetime ? keys_ : Json{};
}

// From a fetch that began after this call did, so that a new key works at once. All who wait at
// one time share that fetch.
Json Issuer::fresh_keys() {
  const Clock::time_point called = Clock::now();
  if (waiting_ >= max_waiting) throw std::runtime_error{"too many callers wait for its keys"};
  ++waiting_;
  const std::scoped_lock one_at_a_time{fetching_};
  --waiting_;
  if (last_asked_ < called) {
    std::this_thread::sleep_until(last_asked_ + fetch_interval);
    last_asked_ = Clock::now();
    try {
      Json keys = discover_patiently();
      const std::scoped_lock lock{mutex_};
      keys_ = std::move(keys);
      keys_asked_for_ = last_asked_;
    } catch (const std::exception& error) {
      fault_ = error.what();
    }
  }
  if (keys_asked_for_ < called) throw std::runtime_error{fault_};
  return keys_;
}

// One failure of a busy issuer should not fail a release.
Json Issuer::discover_patiently() const {
  for (const std::chrono::milliseconds pause : retry_pauses) {
    try {
      return discover();
    } catch (const ConnectionLost&) {
      std::this_thread::sleep_for(pause);
    }
  }
  return discover();
}

// OpenID Connect Discovery 1.0, Section 4.
Json Issuer::discover() const {
  HttpClient client{settings_.ca_file ? settings_.ca_file : ca_file_of_environment(), [] {}};
  const std::string base = url().substr(0, url().find_last_not_of('/') + 1);
  const Json document = parse_json(
      client.fetch({.url = base + "/.well-known/openid-configuration", .timeout = fetch_time}),
      "its discovery document");
  const std::string keys_url = text_at(document, "jwks_uri").value_or("");
  if (text_at(document, "issuer") != url()) {
    throw std::runtime_error{"its discovery document is another issuer's"};
  }
  if (!keys_url.starts_with("https://") && !url().starts_with("http://")) {
    throw std::runtime_error{"its discovery document has no \"jwks_uri\" with https"};
  }
  return keys_in(client.fetch({.url = keys_url, .timeout = fetch_time}), "its JWK Set");
}

}  // namespace hbsign::app::server
