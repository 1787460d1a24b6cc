#include "tests/unit/support/vectors.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

namespace hbsign::test {
namespace fs = std::filesystem;

namespace {
bool skipped = false;
}

std::vector<Vector> read_vectors(const fs::path& path) {
  std::set<fs::path> files{path};
  if (fs::is_directory(path)) files = {fs::directory_iterator{path}, fs::directory_iterator{}};

  std::vector<Vector> vectors;
  for (const fs::path& file : files) {
    if (file.extension() != ".jsonl") continue;
    std::ifstream lines{file};
    for (std::string line; std::getline(lines, line);) {
      const auto object = nlohmann::json::parse(line);
      Vector& vector = vectors.emplace_back();
      for (const auto& [name, value] : object.items()) {
        vector.fields[name] = value.is_string() ? value.get<std::string>() : value.dump();
      }
    }
  }
  if (vectors.empty()) throw std::runtime_error{"no vectors in " + path.string()};
  return vectors;
}

std::optional<fs::path> third_party_vectors(const std::string& name) {
  const char* const chosen = std::getenv("HBSIGN_VECTORS");
  const fs::path path = fs::path{chosen ? chosen : "../shared/vectors"} / name;
  if (fs::exists(path)) return path;
  if (std::getenv("HBSIGN_REQUIRE_VECTORS")) throw std::runtime_error{"no " + path.string()};
  std::cout << "skipped: the third-party vectors " << path << " are not here\n";
  skipped = true;
  return std::nullopt;
}

bool vectors_were_skipped() { return skipped; }

}  // namespace hbsign::test
