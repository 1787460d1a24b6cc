// hbsign_reference FOLDER VERSION: writes the manual pages and completions that get installed.
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "app/packaging/reference.hpp"

namespace {

void write(const std::filesystem::path& path, const std::string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path);
  file << text << std::flush;
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace hbsign::app;
  if (argc != 3) throw std::invalid_argument{"give the folder to write to, and the version"};
  const std::filesystem::path folder{argv[1]};
  for (const Command& command : all_commands()) {
    write(folder / "man1" / (page_name(command) + ".1"), manual_page(command, argv[2]));
  }
  write(folder / "hbsign", bash_completion());
  write(folder / "_hbsign", zsh_completion());
  write(folder / "hbsign.fish", fish_completion());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "hbsign_reference: %s\n", error.what());
  return 1;
}
