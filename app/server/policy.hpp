// The service's policy: whose tokens count, and what each caller may do.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "app/server/identity/issuer.hpp"
#include "core/support/bytes.hpp"

namespace hbsign::app::server {

enum class Right { sign, issue, approve, read, unlock };

// By name. A list has an entry for each element, and a number or boolean is its JSON text.
using Claims = std::multimap<std::string, std::string>;
Claims claims_in(const Json& object);

struct Grant {
  std::string name;

  // Whom it is for: a static token, or those of an issuer whose claims match these patterns.
  Bytes token_sha256;
  std::string issuer;
  Claims claims;
  std::optional<std::vector<std::string>> actor_ids;

  std::vector<std::string> keys;
  std::vector<Right> rights;
  std::vector<std::string> formats;  // Empty for all.
  std::optional<std::uint64_t> per_day;
  std::uint64_t max_tune = 0;
  std::optional<std::uint64_t> max_security_counter;
  std::uint64_t approvals = 0;
  std::chrono::microseconds approval_lifetime{};

  // For the right to issue.
  Bytes issuer_certificate;  // DER.
  std::uint64_t max_days = 0;
  std::vector<std::string> extensions;

  bool covers(const std::string& key) const;
  bool may(Right right, const std::string& key) const;
  bool allows(std::string_view format) const;
};

struct KeySettings {
  std::optional<std::string> passphrase_file;
  std::optional<std::string> fingerprint;  // In lower case.
  bool local_witness = false;  // The operator answers for backups and snapshots of this machine.
};

struct Policy {
  std::vector<std::shared_ptr<Issuer>> issuers;
  std::map<std::string, KeySettings> keys;  // Every key that the policy names anywhere.
  std::vector<Grant> grants;
  std::optional<std::string> notify_url;
};

using ReadFile = std::function<Bytes(const std::string& path, const std::string& role)>;

// Throws Error, naming the field, for whatever is unknown, missing or unsafe.
Policy read_policy(const std::string& path, const ReadFile& read_file);

}  // namespace hbsign::app::server
