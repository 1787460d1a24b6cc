#include "app/packaging/reference.hpp"

#include <algorithm>
#include <set>

#include "app/cli/command_line.hpp"

namespace hbsign::app {

std::vector<Command> command_tree() {
  std::vector<Command> tree = all_commands();
  tree.insert(tree.begin(), program());
  return tree;
}

std::vector<Command> members(const Command& group) {
  const std::string prefix = group.name.empty() ? "" : group.name + " ";
  std::vector<Command> found = all_commands();
  std::erase_if(found,
                [&](const Command& other) { return other.name != prefix + last_word(other); });
  return found;
}

std::vector<Option> common_options() {
  std::vector<Option> options = global_options();
  options.push_back({"--help", "", "Show help and examples", Takes::one, false, {}, "-h"});
  return options;
}

std::vector<Option> accepted_options(const Command& command) {
  std::vector<Option> options = command.options;
  for (const Option& option : common_options()) options.push_back(option);
  return options;
}

std::string last_word(const Command& command) {
  return command.name.substr(command.name.rfind(' ') + 1);
}

std::string full_name(const Command& command, std::string_view separator) {
  return replaced(command.name.empty() ? "hbsign" : "hbsign " + command.name, " ", separator);
}

bool is_path(const Option& option) {
  static const std::set<std::string> paths{"FILE", "JOB", "REQUEST", "SIG"};
  return paths.contains(option.is_positional() ? option.name : option.value_name);
}

std::string escaped(std::string_view text, std::string_view characters) {
  std::string result;
  for (const char c : text) {
    if (characters.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string joined(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != &words.front()) text += separator;
    text += word;
  }
  return text;
}

}  // namespace hbsign::app
