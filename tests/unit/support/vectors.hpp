// Reads test vectors: JSON Lines files of flat objects. Tests run from the repository's root.
#pragma once

#include <filesystem>
#include <map>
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
// Without that folder it says that they are skipped and gives nothing, unless
// $HBSIGN_REQUIRE_VECTORS is set: then it throws.
std::optional<std::filesystem::path> third_party_vectors(const std::string& name);

}  // namespace hbsign::test
