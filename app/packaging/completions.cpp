// Completions for bash, zsh and fish. None of them runs hbsign, so Tab never opens a store.
#include <algorithm>
#include <sstream>

#include "app/packaging/reference.hpp"

namespace hbsign::app {
namespace {

std::vector<std::string> spellings(const Option& option) {
  if (option.short_name.empty()) return {option.name};
  return {option.short_name, option.name};
}

std::vector<std::string> member_names(const Command& group) {
  std::vector<std::string> names;
  for (const Command& member : members(group)) names.push_back(member.last_word());
  return names;
}

bool is_path(const Option& option) {
  const std::string& kind = option.is_positional() ? option.name : option.value_name;
  return kind == "FILE" || kind == "JOB" || kind == "REQUEST" || kind == "SIG";
}

bool takes_paths(const Command& command) {
  return std::ranges::any_of(command.options, [](const Option& option) {
    return option.is_positional() && is_path(option);
  });
}

std::string first_sentence(const std::string& text) { return text.substr(0, text.find(". ")); }

// Every one of `characters` gets a backslash in front. A backslash must be the first of them.
std::string escaped(std::string text, std::string_view characters) {
  for (const char one : characters)
    boost::replace_all(text, std::string{one}, std::string{'\\', one});
  return text;
}

std::string sh_quoted(const std::string& text) {
  return "'" + boost::replace_all_copy(text, "'", "'\\''") + "'";
}
std::string fish_quoted(const std::string& text) { return "'" + escaped(text, "\\'") + "'"; }

constexpr std::string_view bash_logic = R"bash(
_hbsign() {
  local command='' commands paths option='' word current=${COMP_WORDS[COMP_CWORD]} i
  local -A values
  _hbsign_describe ''
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word == [=:] ]]; then
      continue  # bash splits --option=value in three.
    elif [[ $option ]]; then
      option=''
    elif [[ $word == -* ]]; then
      [[ ${values[$word]-} ]] && option=$word
    elif [[ " $commands " == *" $word "* ]]; then
      command=${command:+$command }$word
      _hbsign_describe "$command"
    fi
  done
  [[ $current == = ]] && current=''

  local offer=$commands
  if [[ $option ]]; then
    offer=${values[$option]}
  elif [[ $current == -* ]]; then
    offer=${!values[*]}
  elif [[ $paths ]]; then
    offer=:path
  fi
  case $offer in
    :path)
      compopt -o filenames 2>/dev/null
      mapfile -t COMPREPLY < <(compgen -f -- "$current") ;;
    :text) COMPREPLY=() ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$current") ;;
  esac
}

complete -F _hbsign hbsign
)bash";

// Empty for a flag, else the choices, ":path" or ":text".
std::string bash_value(const Option& option) {
  if (option.is_flag()) return "";
  if (!option.choices.empty()) return boost::join(option.choices, " ");
  return is_path(option) ? ":path" : ":text";
}

// The specifications of one option or argument, as _arguments reads them.
std::vector<std::string> zsh_specifications(const Option& option) {
  const std::string repeat = option.takes == Takes::many ? "*" : "";
  const std::string action = !option.choices.empty() ? "(" + boost::join(option.choices, " ") + ")"
                             : is_path(option)       ? "_files"
                                                     : " ";
  if (option.is_positional()) return {repeat + ":" + option.name + ":" + action};

  std::vector<std::string> specifications;
  for (const std::string& name : spellings(option)) {
    std::ostringstream out;
    const bool valued = !option.is_flag();
    out << repeat << name << (valued && name.starts_with("--") ? "=" : "") << '['
        << escaped(first_sentence(option.help), "\\[]:") << ']';
    if (valued) out << ':' << escaped(option.value_name, ":") << ':' << action;
    specifications.push_back(out.str());
  }
  return specifications;
}

// Runs after _arguments has taken a group's own options, and passes the rest to the member.
void write_zsh_dispatch(std::ostream& out, const Command& group) {
  out << " \\\n    ': :->member' '*:: :->rest' && return\n  local -a members=(\n";
  for (const Command& member : members(group)) {
    out << "    " << sh_quoted(member.last_word() + ":" + member.summary) << '\n';
  }
  out << "  )\n  case $state in\n    member) _describe command members ;;\n"
      << "    rest) (($+functions[$0-$words[1]])) && $0-$words[1] ;;\n  esac";
}

constexpr std::string_view fish_logic = R"fish(
# Succeeds if the words before the cursor name this command.
function __hbsign_at
    set -l named
    set -l skip
    for word in (commandline -opc)[2..]
        if test -n "$skip"
            set skip
        else if contains -- $word $__hbsign_valued
            set skip yes
        else if contains -- (string join -- ' ' $named $word) $__hbsign_commands
            set -a named $word
        end
    end
    test "$named" = "$argv"
end

complete -c hbsign -f
)fish";

std::string fish_option(const Option& option) {
  std::string line = " -l " + option.name.substr(2);
  if (!option.short_name.empty()) line += " -s " + option.short_name.substr(1);
  if (!option.is_flag()) line += is_path(option) ? " -r -F" : " -x";
  if (!option.choices.empty()) line += " -a " + fish_quoted(boost::join(option.choices, " "));
  return line + " -d " + fish_quoted(first_sentence(option.help));
}

}  // namespace

std::string bash_completion() {
  std::ostringstream out;
  out << "# shellcheck shell=bash\n# bash completion for hbsign\n\n"
      << "_hbsign_describe() {\n  case $1 in\n";
  for (const Command& command : all_commands()) {
    out << "    " << sh_quoted(command.name)
        << ")\n      commands=" << sh_quoted(boost::join(member_names(command), " "))
        << " paths=" << (takes_paths(command) ? "yes" : "''") << "\n      values=(\n";
    for (const Option& option : with_common(command.options)) {
      if (option.is_positional()) continue;
      for (const std::string& name : spellings(option)) {
        out << "        [" << name << "]=" << sh_quoted(bash_value(option)) << '\n';
      }
    }
    out << "      ) ;;\n";
  }
  out << "  esac\n}\n" << bash_logic;
  return out.str();
}

std::string zsh_completion() {
  std::ostringstream out;
  out << "#compdef hbsign\n";
  for (const Command& command : all_commands()) {
    out << "\n_" << page_name(command) << "() {\n"
        << "  local curcontext=$curcontext state state_descr line\n  local -A opt_args\n"
        << "  _arguments -C -S";
    for (const Option& option : with_common(command.options)) {
      for (const std::string& specification : zsh_specifications(option)) {
        out << " \\\n    " << sh_quoted(specification);
      }
    }
    if (!command.run) write_zsh_dispatch(out, command);
    out << "\n}\n";
  }
  out << "\n_hbsign \"$@\"\n";
  return out.str();
}

std::string fish_completion() {
  std::ostringstream out;
  out << "# fish completion for hbsign\n\nset -g __hbsign_commands";
  for (const Command& command : all_commands()) {
    if (!command.name.empty()) out << ' ' << fish_quoted(command.name);
  }
  out << "\nset -g __hbsign_valued";
  for (const Option& option : global_options()) {
    if (!option.is_flag()) out << ' ' << boost::join(spellings(option), " ");
  }
  out << '\n' << fish_logic;

  for (const Command& command : all_commands()) {
    const std::string start = "complete -c hbsign -n " + fish_quoted("__hbsign_at " + command.name);
    out << '\n';
    for (const Command& member : members(command)) {
      out << start << " -a " << member.last_word() << " -d " << fish_quoted(member.summary) << '\n';
    }
    for (const Option& option : with_common(command.options)) {
      if (!option.is_positional()) out << start << fish_option(option) << '\n';
    }
    if (takes_paths(command)) out << start << " -F\n";
  }
  return out.str();
}

}  // namespace hbsign::app
