// Whether a row or record still lies where it was written. See Database::placement().
#pragma once

#include <string>

namespace hbsign::state {

enum class Shift {
  none,
  timeline,  // Only that: a replica was promoted, or the server was recovered to a point in time.
  elsewhere
};

// A part that either side could not learn counts as unchanged, as does a file's inode where an
// earlier release wrote only its birth time.
Shift shift_between(const std::string& written, const std::string& now);

bool has_unknown_part(const std::string& placement);

}  // namespace hbsign::state
