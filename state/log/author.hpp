// Who is behind a change to a key, for its entry in the log.
#pragma once

#include <memory>

#include "core/support/json.hpp"
#include "state/log/log_entry.hpp"

namespace hbsign::state {

class MacKey;

class Author {
 public:
  Author() = default;

  // `evidence` is a JSON object, whose member "by" names them. Throws Error for a note that is
  // too long or is not UTF-8.
  explicit Author(std::string evidence, const std::string& note = {});

  // The rest is for the library itself.
  Author with(const std::string& name, const Json& value) const;

  // The same author, for whom the opened key vouches. Only then do their entries get a MAC.
  Author holding(const MacKey& mac_key, const std::vector<std::string>& custodians) const;
  const MacKey* mac_key() const { return mac_key_.get(); }

  // The detail of an entry that says this of the change. LogEntry::change() gives that back.
  std::string record_of(const std::string& change) const;

 private:
  std::string evidence_ = "{}";
  std::shared_ptr<const MacKey> mac_key_;
};

}  // namespace hbsign::state
