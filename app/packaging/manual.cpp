// A manual page in man(7) for hbsign and for each of its commands.
#include <sstream>

#include "app/cli/command_line.hpp"
#include "app/packaging/reference.hpp"

namespace hbsign::app {
namespace {

// Running text as roff shows it literally. An empty line starts a paragraph.
std::string roff(const std::string& text) {
  std::string out = "\n" + text;
  for (const auto& [plain, escape] : {std::pair{"\\", "\\e"},
                                      {"-", "\\-"},
                                      {"'", "\\(aq"},
                                      {"`", "\\(ga"},
                                      {"^", "\\(ha"},
                                      {"\n.", "\n\\&."},
                                      {"\n\n", "\n.PP\n"}})
    boost::replace_all(out, plain, escape);
  return out.substr(1);
}

std::string bold(const std::string& text) { return "\\fB" + roff(text) + "\\fR"; }
std::string italic(const std::string& text) { return "\\fI" + roff(text) + "\\fR"; }
std::string link_to(const Command& command) { return bold(page_name(command)) + "(1)"; }

std::string usage(const Option& option) {
  if (option.is_positional())
    return italic(option.name) + (option.takes == Takes::many ? "..." : "");
  return bold(option.name) + (option.is_flag() ? "" : " " + italic(option.value_name));
}

void write_entry(std::ostream& out, const std::string& heading, const std::string& text) {
  out << ".TP\n" << heading << '\n' << roff(text) << '\n';
}

void write_synopsis(std::ostream& out, const Command& command) {
  out << ".SH SYNOPSIS\n" << bold(command.title()) << " [" << italic("OPTION") << "...]";
  if (!command.run) out << ' ' << italic("COMMAND");
  for (const Option& option : command.options) {
    if (option.required) {
      out << ' ' << usage(option);
    } else if (option.is_positional()) {
      out << " [" << usage(option) << ']';
    }
  }
  out << '\n';
}

void write_options(std::ostream& out, const char* title, const std::vector<Option>& options) {
  if (!options.empty()) out << ".SH " << title << '\n';
  for (const Option& option : options) {
    const std::string also = option.short_name.empty() ? "" : bold(option.short_name) + ", ";
    write_entry(out, also + usage(option), option.help);
    if (!option.choices.empty())
      out << ".br\nOne of: " << roff(boost::join(option.choices, ", ")) << '\n';
    if (!option.environment.empty())
      out << ".br\nEnvironment: " << bold(option.environment) << '\n';
  }
}

}  // namespace

std::string manual_page(const Command& command, std::string_view version) {
  std::ostringstream out;
  // No date, so that builds are reproducible. No hyphenation, which would split options' names.
  out << ".TH " << roff(page_name(command)) << " 1 \"\" \"hbsign " << version
      << "\" \"hbsign manual\"\n.nh\n.ad l\n.SH NAME\n"
      << roff(page_name(command)) << " \\- " << roff(command.summary) << '\n';
  write_synopsis(out, command);
  if (!command.description.empty()) out << ".SH DESCRIPTION\n" << roff(command.description) << '\n';

  if (!command.run) out << ".SH COMMANDS\n";
  for (const Command& member : members(command)) write_entry(out, link_to(member), member.summary);

  write_options(out, "OPTIONS", command.options);
  write_options(out, "GLOBAL OPTIONS", with_common({}));

  if (command.name.empty()) {
    out << ".SH EXIT STATUS\n";
    for (const auto& [code, meaning] : exit_codes())
      write_entry(out, std::to_string(code), meaning);
  }
  if (!command.examples.empty()) {
    out << ".SH EXAMPLES\n.EX\n" << roff(boost::join(command.examples, "\n")) << "\n.EE\n";
  }
  out << ".SH SEE ALSO\n";
  if (!command.name.empty()) out << bold("hbsign") << "(1), ";
  out << "RFC 8554, RFC 8391, and the manual in " << italic("share/doc/hbsign") << '\n';
  return out.str();
}

}  // namespace hbsign::app
