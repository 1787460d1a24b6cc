#include "app/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdlib>

#include "core/support/error.hpp"
#include "core/support/url.hpp"

namespace hbsign::app {
namespace {

// CLI11 reads "[a,b]" as a list and "%%" and "++" as markers, but to us they are file names. Such
// words pass through it behind this byte.
constexpr char shield = '\1';

std::string shielded(const std::string& word) {
  return word.find_first_of("[%+\1") == 0 ? shield + word : word;
}

std::string unshielded(const std::string& word) {
  return word.starts_with(shield) ? word.substr(1) : word;
}

// CLI11 would take the next word for the value of "--output=", which an unset variable leaves.
void refuse_empty_values(const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    if (word == "--") return;
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      throw Error{Failure::usage, without_credentials(word) + " has an empty value",
                  "give one; is its variable set?"};
    }
  }
}

void declare(CLI::App& parser, const Option& option) {
  const std::string names =
      option.short_name.empty() ? option.name : option.short_name + "," + option.name;
  const std::string help =
      option.environment.empty() ? option.help : option.help + " [$" + option.environment + "]";
  if (option.takes == Takes::nothing) {
    parser.add_flag(names, help)->disable_flag_override();
    return;
  }
  CLI::Option* declared = parser.add_option(names, CLI::callback_t{}, help);
  declared->type_name(option.value_name)->required(option.required);
  if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
  if (option.takes == Takes::many) {
    declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (declared->get_positional()) declared->expected(1, -1)->allow_extra_args();
  }
}

void collect(const CLI::App& parser, const std::vector<Option>& options, Arguments& arguments) {
  for (const Option& option : options) {
    std::vector<std::string> values = parser.get_option(option.name)->results();
    for (std::string& value : values) value = unshielded(value);
    if (values.empty() && !option.environment.empty()) {
      const char* const inherited = std::getenv(option.environment.c_str());
      if (inherited != nullptr && *inherited != '\0') values.emplace_back(inherited);
    }
    if (!values.empty()) arguments.set(option.name, std::move(values));
  }
}

std::string footer(const Command& command) {
  std::string text = command.description;
  if (!command.examples.empty()) text += "\n\nExamples:";
  for (const std::string& example : command.examples) text += "\n  " + example;
  return text + "\n\n\"hbsign --help\" lists the options that every command takes.";
}

constexpr const char* main_footer = R"(Examples:
  hbsign keygen release
  hbsign sign --key release --tune 24 firmware.bin
  hbsign verify --pub release.pub firmware.bin.tuned

Exit codes: 0 done or valid, 1 not valid, 2 bad usage or input, 3 key exhausted or retired,
4 state unsafe, 5 wrong or missing passphrase, 6 try again, 130 interrupted.)";

}  // namespace

std::optional<Invocation> parse_command_line(const std::vector<std::string>& words,
                                             std::string (*version)()) {
  CLI::App root{"Sign firmware with LMS/HSS and XMSS/XMSS^MT, each one-time index exactly once.",
                "hbsign"};
  root.fallthrough()->require_subcommand(0, 1)->footer(main_footer);
  root.set_version_flag("--version", version, "Print the version, store format and kernel");
  const std::vector<Option> globals = global_options();
  for (const Option& option : globals) declare(root, option);

  const std::vector<Command> commands = all_commands();
  std::map<std::string, CLI::App*> parsers{{"", &root}};
  for (const Command& command : commands) {
    const std::size_t space = command.name.find(' ');
    CLI::App* group = parsers.at(space == std::string::npos ? "" : command.name.substr(0, space));
    CLI::App* parser = group->add_subcommand(command.name.substr(space + 1), command.summary);
    parsers[command.name] = parser->group("Commands");
    // Declaring the options of every command would take a tenth of a signing process's time.
    if (std::ranges::count(words, parser->get_name()) == 0) continue;
    parser->footer(footer(command));
    for (const Option& option : command.options) declare(*parser, option);
  }

  // The innermost command named so far.
  const auto chosen = [&]() -> const Command* {
    const Command* last = nullptr;
    for (const Command& command : commands) {
      if (parsers.at(command.name)->parsed()) last = &command;
    }
    return last;
  };
  const auto see_help = [&] {
    return "see \"hbsign " + (chosen() != nullptr ? chosen()->name + " " : "") + "--help\"";
  };

  refuse_empty_values(words);
  std::vector<std::string> reversed(words.rbegin(), words.rend());
  for (std::string& word : reversed) word = shielded(word);
  try {
    root.parse(reversed);
  } catch (const CLI::Success& request) {
    root.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error{Failure::usage, without_credentials(error.what()), see_help()};
  }

  const Command* const command = chosen();
  if (command == nullptr || command->run == nullptr) {
    throw Error{Failure::usage, "a command is missing", see_help()};
  }
  Invocation invocation{*command, {}};
  collect(root, globals, invocation.arguments);
  collect(*parsers.at(command->name), command->options, invocation.arguments);
  return invocation;
}

}  // namespace hbsign::app
