// Everything that a command says: results on standard output, remarks on standard error.
#pragma once

#include <spdlog/fmt/fmt.h>

#include "app/wire/fields.hpp"
#include "core/support/hooks.hpp"
#include "core/support/numbers.hpp"
#include "core/support/printable.hpp"

namespace hbsign::app {

struct ReportStyle {
  bool json = false;
  bool quiet = false;
  bool verbose = false;
};
void set_report_style(ReportStyle style);
const ReportStyle& report_style();

// An object as a line of JSON under --json, and otherwise `lines` for people (unless -q).
// Every string is escaped here, so pass users' text as it is.
void report(const Json& result, const std::vector<std::string>& lines);

// The same, shown to people as aligned "name: value" lines.
void report(const Json& result);
std::string plain_text(const Json& value);  // "yes" for true, and a list with commas.

// A table for people, with a heading row; nothing under --json.
void report_table(const std::vector<std::vector<std::string>>& rows);

// While one exists, results may wait in a buffer, to save a system call for each line.
class ManyResults {
 public:
  ManyResults();
  ManyResults(const ManyResults&) = delete;
  ~ManyResults();
};

// Whether results went to a pipe that nobody reads any more, as after `| head`.
bool reader_has_left();

// Standard output is about to carry data, so from now on results go to standard error.
void yield_standard_output();

void note(const std::string& text);    // Unless -q.
void detail(const std::string& text);  // With -v.
void warn(const std::string& text);
Hooks command_hooks();  // Those three and Ctrl-C, for the library.

// Redraws the last line of a terminal; any other output erases it first.
void show_transient(const std::string& line);

// Under --json the line has `more`, then "error" and "hint".
void report_error(const Error& error, const Json& more = {});

}  // namespace hbsign::app
