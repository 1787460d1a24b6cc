// Manual pages and shell completions, made at build time from the commands' own descriptions.
#pragma once

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "app/cli/command.hpp"

namespace hbsign::app {

inline std::vector<Command> members(const Command& group) {
  std::vector<Command> found = all_commands();
  std::erase_if(found,
                [&](const Command& one) { return one.name.empty() || one.group() != group.name; });
  return found;
}

// `options`, then those that every command takes.
inline std::vector<Option> with_common(std::vector<Option> options) {
  for (const Option& option : global_options()) options.push_back(option);
  options.push_back({"--help", "", "Show help and examples", Takes::one, false, {}, "-h"});
  return options;
}

// "hbsign-key-split".
inline std::string page_name(const Command& command) {
  return boost::replace_all_copy(command.title(), " ", "-");
}

std::string manual_page(const Command& command, std::string_view version);
std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

}  // namespace hbsign::app
