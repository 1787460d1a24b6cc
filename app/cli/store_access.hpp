// What the commands that use a store share: finding it, unsealing a key, and describing one.
#pragma once

#include "app/cli/command.hpp"
#include "app/cli/report.hpp"
#include "core/sign/private_key.hpp"
#include "state/store.hpp"

namespace hbsign::app {

state::Location store_location(const Arguments& arguments);

state::Store open_store(const Arguments& arguments);

// Creates a missing store, and insists on a choice of witness.
state::Store open_store_for_new_key(const Arguments& arguments);

sign::PrivateKey unseal(const Arguments& arguments, const state::KeyRecord& key);

// Throws Error for a research variant, unless --experimental allows it.
void check_allowed(const Arguments& arguments, const sign::ParameterSet& parameters);

// The key's name, set, fingerprint and range.
Fields key_fields(const state::KeyRecord& key);

// "indices 8 to 15", or "no indices".
std::string describe_range(std::uint64_t first, std::uint64_t end);

void warn_if_low(const state::KeyRecord& key);

Option formats_option();

// The list that --formats gives, or an empty one for all. Throws Error.
std::vector<std::string> allowed_formats(const Arguments& arguments);

// Throws Error unless `key` can sign each of them. The limit is for life, so check it first.
void check_formats_fit(const std::vector<std::string>& names, const PublicKey& key);

}  // namespace hbsign::app
