// A command as plain data, from which the parser, --help, manual pages and completions are made.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace hbsign::app {

enum class Takes { one, many };

struct Option {
  std::string name;        // "--key", or in capitals for a positional argument: "FILE".
  std::string value_name;  // "NAME". Empty for flags and positionals. "FILE" completes as a path.
  std::string help;
  Takes takes = Takes::one;
  bool required = false;
  std::vector<std::string> choices = {};
  std::string short_name = {};   // "-o".
  std::string environment = {};  // The variable that gives its default.

  bool is_positional() const { return !name.starts_with('-'); }
  bool is_flag() const { return value_name.empty() && !is_positional(); }
  void check_choices(const std::vector<std::string>& values) const;  // Throws Error.
};

// The parsed command line, global options included, by Option::name.
class Arguments {
 public:
  void set(const std::string& name, std::vector<std::string> values);
  void set_default(const std::string& name, std::vector<std::string> values);  // Unless it has it.

  bool has(const std::string& name) const;
  // On the command line itself, and not from the environment or the project file.
  bool is_typed(const std::string& name) const { return has(name) && !defaults_.contains(name); }
  std::optional<std::string> text(const std::string& name) const;
  std::string required(const std::string& name) const;  // Throws Error if it is missing.
  std::vector<std::string> all(const std::string& name) const;

  // Decimal, or hexadecimal after "0x". Throws Error outside `least` to `most`.
  std::optional<std::uint64_t> number(
      const std::string& name, std::uint64_t least = 0,
      std::uint64_t most = std::numeric_limits<std::int64_t>::max()) const;

  // "500ms", "30s", "5m", "2h" or "1d", in seconds. Throws Error.
  std::optional<double> duration(const std::string& name) const;

  // If one of `names` is given, throws Error whose cause is that name and then `fault`.
  void refuse(const std::vector<std::string>& names, const std::string& fault,
              const std::string& hint) const;
  void refuse_both(const std::string& one, const std::string& other) const;  // Throws Error.

 private:
  std::map<std::string, std::vector<std::string>> values_;
  std::set<std::string> defaults_;
};

struct Command {
  std::string name;  // "sign", "key split" for one of a group, or empty for hbsign itself.
  std::string summary;
  std::string description;
  std::vector<Option> options;
  std::vector<std::string> examples;  // Whole command lines.

  // Returns the exit code, or throws Error. Null for a group, such as "key".
  int (*run)(const Arguments&);

  std::string title() const { return name.empty() ? "hbsign" : "hbsign " + name; }
  std::string last_word() const { return name.substr(name.find(' ') + 1); }
  std::string group() const { return name == last_word() ? "" : name.substr(0, name.find(' ')); }
};

// Options that every command takes, before or after its name.
std::vector<Option> global_options();

// In the order of --help. A group comes before its members, and so hbsign itself is the first.
std::vector<Command> all_commands();

}  // namespace hbsign::app
