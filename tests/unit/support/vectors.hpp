// Reads test vectors: JSON Lines files of flat objects. Tests run from the repository's root.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/support/bytes.hpp"

namespace hbsign::test {

struct Vector {
  std::map<std::string, std::string> fields;  // Numbers and booleans keep their JSON spelling.

  bool has(const std::string& name) const { return fields.contains(name); }
  const std::string& text(const std::string& name) const { return fields.at(name); }
  std::uint64_t number(const std::string& name) const { return std::stoull(text(name)); }
  bool flag(const std::string& name) const { return text(name) == "true"; }

  // In a buffer of exactly its size, so that ASan sees any over-read.
  Bytes bytes(const std::string& name) const { return from_hex(text(name)).value(); }
};

// Every vector in a .jsonl file, or in all those of a folder.
std::vector<Vector> read_vectors(const std::filesystem::path& path);

// `name` inside the folder of third-party vectors, $HBSIGN_VECTORS or else ../shared/vectors.
// Without it this gives nothing, and the run ends as skipped instead of passed. If
// $HBSIGN_REQUIRE_VECTORS is set, it throws. Tag the calling test [third-party].
std::optional<std::filesystem::path> third_party_vectors(const std::string& name);

// Whether any call above has given nothing.
bool vectors_were_skipped();

}  // namespace hbsign::test
