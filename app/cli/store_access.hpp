// What the commands that use a store share: finding it, unlocking a key, and describing one.
#pragma once

#include "app/cli/command.hpp"
#include "app/cli/report.hpp"
#include "state/library.hpp"

namespace hbsign::app {

// A process has one store, which stays open until it ends.
state::Store open_store(const Arguments& arguments);
state::Store open_or_create_store(const Arguments& arguments);

// See Store::owns_file(). Every input and output refuses such a file.
bool names_open_store(const std::string& path);

state::Key named_key(const Arguments& arguments);    // The one that NAME names.
std::string store_name(const Arguments& arguments);  // With no password in it.
state::Session unlock(const Arguments& arguments, const state::Key& key);

// Throws Error for a research variant, unless --experimental allows it.
void check_allowed(const Arguments& arguments, const sign::ParameterSet& parameters);

// "indices 8 to 15", or "no indices".
std::string describe_range(std::uint64_t first, std::uint64_t end);

// If the key is running low, or has used an index twice.
void warn_of_risks(const state::KeyInfo& key);
void warn_of_risks(const Json& status);

// The key that NAME names and, unless --this-range is given, its other ranges in the store.
std::vector<state::Key> chosen_ranges(const Arguments& arguments);

// Reports a change to those, and names every range that it did not reach.
void report_ranges(const std::vector<state::Key>& chosen, Json fields,
                   std::vector<std::string> lines);

Option formats_option();

// The list that --formats gives, or an empty one for all. Throws Error.
std::vector<std::string> allowed_formats(const Arguments& arguments);

}  // namespace hbsign::app
