// The one unambiguous byte encoding of a list of cells, for checksums, the log and bundles.
// Each cell is a type byte (0 number, 1 text, 2 bytes), a 4-byte length and the value; a number
// has 8 bytes. All are big-endian.
#pragma once

#include <optional>

#include "state/store/sql/database.hpp"

namespace hbsign::state {

Bytes encode(const Cells& cells);
std::optional<Cells> decode(ByteView bytes);

// SHA-256 of the encoding of `domain` followed by that of `cells`.
Bytes hash_cells(const std::string& domain, const Cells& cells);
Bytes hash_first_cells(const std::string& domain, const Cells& cells, std::size_t count);

}  // namespace hbsign::state
