#include "app/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <span>
#include <sstream>
#include <utility>

#include "app/cli/project_file.hpp"
#include "core/support/error.hpp"
#include "core/support/url.hpp"
#include "formats/format.hpp"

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

constexpr std::size_t help_width = 80;
constexpr std::size_t help_column = 30;  // CLI11's own.

std::string wrapped(const std::string& text, std::size_t width) {
  std::istringstream words{text};
  std::string lines;
  std::size_t column = 0;
  for (std::string word; words >> word; lines += word, column += word.size()) {
    if (column == 0) continue;
    const bool fits = column + 1 + word.size() <= width;
    lines += fits ? ' ' : '\n';
    column = fits ? column + 1 : 0;
  }
  return lines;
}

void declare(CLI::App& parser, const Option& option) {
  const std::string names =
      option.short_name.empty() ? option.name : option.short_name + "," + option.name;
  std::string help = option.help;
  if (!option.choices.empty()) help += ". One of " + formats::in_words(option.choices, "or");
  if (!option.environment.empty()) help += " [$" + option.environment + "]";
  help = wrapped(help, help_width - help_column);
  if (option.is_flag()) {
    parser.add_flag(names, std::as_const(help))->disable_flag_override();
    return;
  }
  CLI::Option* declared = parser.add_option(names, CLI::callback_t{}, help);
  // A required option may also come from the environment or the project file.
  const bool is_required_later = option.required && !declared->get_positional();
  declared->type_name(option.value_name + (is_required_later ? " REQUIRED" : ""));
  declared->required(option.required && !is_required_later);
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (option.takes == Takes::many && declared->get_positional())
    declared->expected(1, -1)->allow_extra_args();
}

std::string see_help(const Command& command) {
  return "see " + in_quotes(command.title() + " --help");
}

std::string cause_of(const CLI::ParseError& error) {
  std::string text = error.what();
  if (error.get_name() != "ArgumentMismatch") return text;
  const std::size_t colon = text.find(':');
  return colon != text.npos ? text.substr(0, colon) + " needs a value"
                            : "--" + text.substr(0, text.find(' ')) + " takes no value";
}

// The first word that the parser could not place. All that follows it may be misread.
void refuse_unknown_word(const std::vector<std::string>& words, const CLI::App& root,
                         const Command& command) {
  if (root.remaining_size(true) == 0) return;
  const std::vector<std::string> left = root.remaining(true);
  const auto word = std::ranges::find_if(words, [&](const std::string& one) {
    return one != "--" && std::ranges::count(left, shielded(one)) > 0;
  });
  std::string unknown = word != words.end() ? *word : left.back();  // Or else a part of "-qx".
  const bool is_option = unknown.size() > 1 && unknown.starts_with('-');
  if (is_option) unknown = unknown.substr(0, unknown.find('='));
  const std::string what = is_option                ? "has no such option"
                           : command.run == nullptr ? "has no such command"
                                                    : "takes no further argument";
  throw Error{Failure::usage, "not expected: " + without_credentials(unknown),
              in_quotes(command.title()) + " " + what + "; " + see_help(command)};
}

// A script takes exit 0 for a signature made or checked, so a stray option must not earn it.
void refuse_unless_idle(const CLI::Success& request, const Command& command,
                        const CLI::App& parser) {
  if (request.get_name() == "CallForVersion") {
    throw Error{Failure::usage, "--version is no option of " + in_quotes(command.title()),
                "an image's version is set with \"sign --image-version\"; \"hbsign --version\" "
                "prints hbsign's own"};
  }
  const bool gives_verdict =
      command.name == "sign" || command.name == "verify" || command.name == "audit";
  if (gives_verdict && parser.count(command.options.at(0).name) > 0) {
    throw Error{Failure::usage,
                "--help came with something to " + command.name + ", and that was not done",
                "run " + in_quotes(command.title() + " --help") +
                    " alone, or put -- before a file of that name"};
  }
}

void collect(const CLI::App& parser, const std::vector<Option>& options, Arguments& arguments) {
  for (const Option& option : options) {
    std::vector<std::string> values = parser.get_option(option.name)->results();
    for (std::string& value : values) value = unshielded(value);
    if (option.takes == Takes::one && !option.is_flag() && values.size() > 1)
      throw Error{Failure::usage, option.name + " was given more than once", "give it once"};
    option.check_choices(values);
    if (!values.empty()) arguments.set(option.name, std::move(values));
  }
}

// What the command line leaves out comes from the environment, or else from the project file.
void add_defaults(const Command& command, std::vector<Option> options, Arguments& arguments) {
  options.insert(options.end(), command.options.begin(), command.options.end());
  std::vector<Option> unset;
  for (const Option& option : options) {
    const char* const value = std::getenv(option.environment.c_str());
    if (value != nullptr && *value != '\0') arguments.set_default(option.name, {value});
    if (value != nullptr && !arguments.has(option.name)) unset.push_back(option);
  }
  const std::optional<std::string> path = arguments.text("--config");
  const Arguments project = path ? read_project_file(*path, command) : Arguments{};
  // A variable that a CI job failed to fill must not hand the choice to something else.
  for (const Option& option : unset) {
    if (option.name != "--config" && project.all(option.name).empty()) continue;
    throw Error{Failure::usage, option.environment + " is set but empty",
                "give it a value, or unset it"};
  }
  for (const Option& option : options) {
    arguments.set_default(option.name, project.all(option.name));
    if (option.required && !arguments.has(option.name))
      throw Error{Failure::usage, option.name + " is required", see_help(command)};
  }
}

std::string footer(const Command& command) {
  std::string text = wrapped(command.description, help_width);
  if (!command.examples.empty()) text += "\n\nExamples:";
  for (const std::string& example : command.examples) text += "\n  " + example;
  if (!command.name.empty())
    return text + "\n\n\"hbsign --help\" lists the options that every command takes.";
  text += "\n\nExit codes:";
  for (const auto& [code, meaning] : exit_codes())
    text += "\n  " + std::to_string(code) + (code < 100 ? "    " : "  ") + meaning;
  return text;
}

}  // namespace

std::vector<std::pair<int, const char*>> exit_codes() {
  const auto code = [](Failure failure) { return static_cast<int>(failure); };
  return {{0, "The work was done, or the signature is valid."},
          {code(Failure::invalid), "The signature is not valid, or is malformed."},
          {code(Failure::usage), "The usage, input or set-up is bad. No index was spent."},
          {code(Failure::exhausted), "The key is used up or retired."},
          {code(Failure::unsafe), "The state is restored, copied, damaged or too new."},
          {code(Failure::passphrase), "The passphrase is wrong or missing."},
          {code(Failure::retry), "The store is busy, or a disk or network failed. Try again."},
          {code(Failure::denied), "The service does not allow it. No index was spent."},
          {code(Failure::waiting), "The request awaits approval. No index was spent."},
          {code(Failure::interrupted), "The command was interrupted."},
          {128 + SIGPIPE, "Standard output was a pipe whose reader had left."}};
}

std::optional<Invocation> parse_command_line(const std::vector<std::string>& words,
                                             std::string (*version)()) {
  const std::vector<Command> commands = all_commands();
  const Command& whole = commands.front();
  CLI::App root{whole.summary, "hbsign"};
  root.fallthrough()->require_subcommand(0, 1)->footer(footer(whole));
  root.set_version_flag("--version", version, whole.options.at(0).help);
  const std::vector<Option> globals = global_options();
  for (const Option& option : globals) declare(root, option);

  std::map<std::string, CLI::App*> parsers{{"", &root}};
  for (const Command& command : std::span{commands}.subspan(1)) {
    CLI::App* parser = parsers.at(command.group())
                           ->add_subcommand(command.last_word(),
                                            wrapped(command.summary, help_width - help_column));
    parsers[command.name] = parser->group("Commands");
    // Declaring the options of every command would take a tenth of a signing process's time.
    if (std::ranges::count(words, parser->get_name()) == 0) continue;
    parser->footer(footer(command));
    for (const Option& option : command.options) declare(*parser, option);
  }

  // The innermost command named so far.
  const auto chosen = [&]() -> const Command& {
    const auto is_named = [&](const Command& one) { return parsers.at(one.name)->parsed(); };
    return *std::find_if(commands.rbegin(), commands.rend() - 1, is_named);
  };
  Arguments arguments;
  const auto collect_all = [&] {
    collect(root, globals, arguments);
    if (chosen().run != nullptr) collect(*parsers.at(chosen().name), chosen().options, arguments);
  };

  refuse_empty_values(words);
  std::vector<std::string> reversed(words.rbegin(), words.rend());
  if (!words.empty() && words.front() == "help") {
    reversed.pop_back();
    reversed.insert(reversed.begin(), "--help");
  }
  for (std::string& word : reversed) word = shielded(word);
  try {
    root.parse(reversed);
  } catch (const CLI::Success& request) {
    if (&chosen() != &whole) refuse_unless_idle(request, chosen(), *parsers.at(chosen().name));
    refuse_unknown_word(words, root, chosen());
    root.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    collect_all();  // A bad value is the likelier cause.
    refuse_unknown_word(words, root, chosen());
    throw Error{Failure::usage, without_credentials(cause_of(error)), see_help(chosen())};
  }

  if (chosen().run == nullptr)
    throw Error{Failure::usage, "a command is missing", see_help(chosen())};
  collect_all();
  add_defaults(chosen(), globals, arguments);
  return Invocation{chosen(), arguments};
}

}  // namespace hbsign::app
