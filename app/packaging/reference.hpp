// Manual pages and shell completions, made at build time from the commands' own descriptions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "app/cli/command.hpp"

namespace hbsign::app {

// hbsign itself, as the group with an empty name, and then every command.
std::vector<Command> command_tree();

// The commands directly below `group`.
std::vector<Command> members(const Command& group);

// The global options and --help.
std::vector<Option> common_options();

// What `command` accepts: its own options and arguments, and the common ones.
std::vector<Option> accepted_options(const Command& command);

// "split" for "key split".
std::string last_word(const Command& command);

// "hbsign", then the command's words, joined by `separator`.
std::string full_name(const Command& command, std::string_view separator);

bool is_path(const Option& option);

// Every one of `characters` in `text` gets a backslash in front.
std::string escaped(std::string_view text, std::string_view characters);
std::string replaced(std::string text, std::string_view from, std::string_view to);
std::string joined(const std::vector<std::string>& words, std::string_view separator);

std::string manual_page(const Command& command, std::string_view version);
std::string bash_completion();
std::string zsh_completion();
std::string fish_completion();

}  // namespace hbsign::app
