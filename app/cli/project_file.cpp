#include "app/cli/project_file.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <set>
#include <sstream>

#include "app/cli/input.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/support/url.hpp"

namespace hbsign::app {
namespace {

constexpr std::size_t max_project_file = 64 << 10;

// The length of the string that starts `text`, with its quotes.
std::size_t string_size(std::string_view text, std::ptrdiff_t line) {
  const char quote = text.front();
  const std::size_t end = text.find_first_of(quote == '"' ? "\"\\\r\n" : "'\r\n", 1);
  if (end != text.npos && text[end] == quote && !text.substr(end + 1).starts_with(quote))
    return end + 1;
  throw Error{Failure::usage,
              "line " + std::to_string(line) + " has a string that is not closed, or has an escape",
              "keep each string on one line, and in 'single quotes' if it has a backslash"};
}

// CLI11 2.1 would cut a string at a #, leave escapes as they are, and misread a comment after a
// section's name or a list on several lines. So it gets the text without any of those.
std::string plain_toml(std::string_view text) {
  std::string plain;
  int depth = 0;
  std::ptrdiff_t line = 1;
  for (std::size_t size = 1; !text.empty(); text.remove_prefix(size)) {
    const char next = text.front();
    size = text.starts_with("\r\n") ? 2 : 1;
    if (next == '#') {
      size = std::min(text.find_first_of("\r\n"), text.size());
    } else if (next == '\r' || next == '\n') {
      plain += depth > 0 ? ' ' : '\n';
      ++line;
    } else if (static_cast<unsigned char>(next) > '~') {
      throw Error{Failure::usage,
                  "line " + std::to_string(line) + " has a no-break space, a curly quote or " +
                      "another character that is not ASCII outside a string",
                  "type that line again, with \"plain quotes\" around each text"};
    } else {
      if (next == '"' || next == '\'') size = string_size(text, line);
      if (next == ',' || next == ']') plain.erase(plain.find_last_not_of(" \t") + 1);
      depth += (next == '[') - (next == ']');
      plain += text.substr(0, size);
    }
  }
  if (depth == 0) return plain;
  throw Error{Failure::usage, "there is a section or list that is not closed", "end it with ]"};
}

// The command that a section is for, as [cert.issue] is for "cert issue". Empty above all sections.
std::string section_of(const CLI::ConfigItem& item) {
  std::string name;
  for (const std::string& word : item.parents)
    name += (name.empty() ? "" : " ") + CLI::detail::trim_copy(word);
  return name;
}

std::vector<Option> options_in(const std::string& section, const std::vector<Command>& commands) {
  std::vector<Option> options = global_options();
  std::erase_if(options, [](const Option& option) { return option.name == "--config"; });
  if (section.empty()) return options;
  const auto command = std::ranges::find(commands, section, &Command::name);
  if (command == commands.end()) {
    throw Error{Failure::usage, "there is no command " + in_quotes(section),
                "name each section after a command, as in [sign] or [cert.issue]"};
  }
  if (command->run == nullptr) return {};
  options.insert(options.end(), command->options.begin(), command->options.end());
  return options;
}

// None for a switch that is off.
std::vector<std::string> values_of(const CLI::ConfigItem& item, const Option& option) {
  if (option.is_flag()) {
    if (item.inputs == std::vector<std::string>{"true"}) return item.inputs;
    if (item.inputs == std::vector<std::string>{"false"}) return {};
    throw Error{Failure::usage, item.name + " is neither true nor false", "write one of the two"};
  }
  if (option.takes == Takes::one && item.inputs.size() != 1) {
    throw Error{Failure::usage, item.name + " needs exactly one value",
                "give it once, and in quotes if it has a space or a comma"};
  }
  if (std::ranges::count(item.inputs, "") > 0)
    throw Error{Failure::usage, item.name + " has an empty value", "give one, or leave it out"};
  option.check_choices(item.inputs);
  return item.inputs;
}

Arguments arguments_in(std::string_view text, const Command& command) {
  std::istringstream lines{plain_toml(text)};
  const std::vector<Command> commands = all_commands();
  std::set<std::string> seen;
  Arguments arguments;
  for (const CLI::ConfigItem& item : CLI::ConfigTOML{}.comment('\0')->from_config(lines)) {
    const std::string section = section_of(item);
    const std::vector<Option> options = options_in(section, commands);
    if (item.name == "++" || item.name == "--") continue;  // The start or end of a section.
    const auto option = std::ranges::find(options, "--" + item.name, &Option::name);
    const std::string title = in_quotes(section.empty() ? "hbsign" : "hbsign " + section);
    if (option == options.end()) {
      throw Error{Failure::usage,
                  title + " has no option " + in_quotes(without_credentials(item.name)),
                  "write an option without its dashes, in the section of a command that takes it"};
    }
    if (!seen.insert(section + option->name).second)
      throw Error{Failure::usage, item.name + " is set twice for " + title, "keep one of them"};
    std::vector<std::string> values = values_of(item, *option);
    const bool is_overridden = section.empty() && seen.contains(command.name + option->name);
    if ((section.empty() && !is_overridden) || section == command.name)
      arguments.set(option->name, std::move(values));
  }
  return arguments;
}

}  // namespace

Arguments read_project_file(const std::string& path, const Command& command) {
  const Bytes file = read_file(path, "project file", max_project_file);
  const std::optional<Secret> utf8 = to_utf8(file);
  if (!utf8 || std::ranges::count(*utf8, 0) > 0)
    throw Error{
        Failure::usage,
        "the project file " + in_quotes(path) + " is binary, or UTF-16 with no byte-order mark",
        "save it as UTF-8"};
  try {
    return arguments_in(text_of(*utf8), command);
  } catch (const Error& error) {
    throw Error{error.failure(), "in the project file " + in_quotes(path) + ", " + error.what(),
                error.hint()};
  }
}

}  // namespace hbsign::app
