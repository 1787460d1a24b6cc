#include "app/cli/report.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>

#include "app/cli/interrupt.hpp"

namespace hbsign::app {
namespace {

ReportStyle style;
bool results_to_stderr = false;
std::atomic<bool> transient_shown = false;
bool reader_left = false;
bool results_buffered = false;

void erase_transient() {
  if (transient_shown.exchange(false)) std::fputs("\r\033[K", stderr);
}

void remark(spdlog::level::level_enum level, const std::string& text) {
  static spdlog::logger logger = [] {
    spdlog::logger made{"hbsign", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made.set_pattern("%n: %v");
    return made;
  }();
  logger.set_level(style.quiet     ? spdlog::level::warn
                   : style.verbose ? spdlog::level::debug
                                   : spdlog::level::info);
  if (logger.should_log(level)) erase_transient();
  logger.log(level, spdlog::string_view_t{printable(text)});
}

std::FILE* result_stream() { return results_to_stderr ? stderr : stdout; }

void check_written(int result) { reader_left |= result == EOF && errno == EPIPE; }

void print_line(std::string line) {
  erase_transient();
  line += '\n';
  check_written(std::fputs(line.c_str(), result_stream()));
  if (!results_buffered) check_written(std::fflush(result_stream()));
}

}  // namespace

void set_report_style(ReportStyle chosen) { style = chosen; }

const ReportStyle& report_style() { return style; }

ManyResults::ManyResults() { results_buffered = true; }

ManyResults::~ManyResults() {
  results_buffered = false;
  check_written(std::fflush(result_stream()));
}

bool reader_has_left() { return reader_left; }

void yield_standard_output() { results_to_stderr = true; }

std::string plain_text(const Json& value) {
  if (value.is_boolean()) return value == true ? "yes" : "no";
  if (!value.is_array()) return as_text(value).value_or(json_line(value));
  std::string text;
  for (const Json& item : value) text += (text.empty() ? "" : ", ") + plain_text(item);
  return text;
}

void report(const Json& result, const std::vector<std::string>& lines) {
  if (style.json) {
    print_line(json_line(result));
  } else if (!style.quiet) {
    for (const std::string& line : lines) print_line(printable(line));
  }
}

void report(const Json& result) {
  report(result, {});
  std::vector<std::vector<std::string>> rows;
  for (const auto& [key, value] : result.items()) {
    std::string name = key;
    std::ranges::replace(name, '_', ' ');
    rows.push_back({name + ":", plain_text(value)});
  }
  report_table(rows);
}

void report_table(const std::vector<std::vector<std::string>>& rows) {
  if (style.json || style.quiet) return;
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], printable(row[i]).size());
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += fmt::format("{:<{}}  ", printable(row[i]), widths[i]);
    }
    print_line(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void note(const std::string& text) { remark(spdlog::level::info, text); }

void detail(const std::string& text) { remark(spdlog::level::debug, text); }

void warn(const std::string& text) { remark(spdlog::level::warn, "warning: " + text); }

void show_transient(const std::string& line) {
  std::fputs(("\r\033[K" + printable(line)).c_str(), stderr);
  transient_shown = !line.empty();
}

Hooks command_hooks() {
  return {interrupted, [](Level level, const std::string& text) {
            (level == Level::warning ? warn : level == Level::note ? note : detail)(text);
          }};
}

void report_error(const Error& error, const Json& more) {
  if (style.json) return report(error_fields(error, more), {});
  remark(spdlog::level::err, "error: " + std::string{error.what()});
  remark(spdlog::level::err, "hint: " + error.hint());
}

}  // namespace hbsign::app
