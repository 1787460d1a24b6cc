#include "app/cli/format_options.hpp"

#include <algorithm>

#include "app/cli/input.hpp"

namespace hbsign::app {

namespace {

using formats::OptionRow;

}  // namespace

Option format_option(const std::string& help, std::vector<std::string> choices) {
  return {.name = "--format", .value_name = "FORMAT", .help = help, .choices = std::move(choices)};
}

formats::Format format_from(const Arguments& arguments) {
  return formats::format_named(arguments.text("--format").value_or("raw"));
}

std::vector<Option> format_options() {
  const auto can_sign = [](const formats::FormatRow& row) {
    return row.kind != formats::FormatKind::certificate;
  };
  std::vector options{
      format_option("What to write (default: raw)", formats::format_names(can_sign))};
  for (const OptionRow& row : formats::option_table()) {
    Takes takes = row.value_name.empty() ? Takes::nothing : Takes::one;
    if (std::holds_alternative<OptionRow::List>(row.member)) takes = Takes::many;
    options.push_back({"--" + row.name, row.value_name, row.help, takes, false, row.choices});
  }
  return options;
}

formats::FormatOptions format_options_from(const Arguments& arguments) {
  formats::FormatOptions given;
  for (const OptionRow& row : formats::option_table()) {
    const std::string flag = "--" + row.name;
    if (const auto* on = std::get_if<OptionRow::Switch>(&row.member)) {
      given.** on = arguments.has(flag);
    } else if (const auto* list = std::get_if<OptionRow::List>(&row.member)) {
      given.** list = arguments.all(flag);
    } else if (const auto* number = std::get_if<OptionRow::Number>(&row.member)) {
      given.** number = arguments.number(flag, 0, row.most);
    } else if (const auto path = arguments.text(flag); path && row.value_name == "FILE") {
      const Bytes file = read_file(*path, flag + " file", max_key_file);
      given.*std::get<OptionRow::Text>(row.member) = text_of(file);
    } else {
      given.*std::get<OptionRow::Text>(row.member) = arguments.text(flag);
    }
  }
  return given;
}

Option format_option_named(const std::string& name) {
  const std::vector<Option> options = format_options();
  return *std::ranges::find(options, name, &Option::name);
}

Arguments with_output_format(Arguments arguments) {
  formats::FormatOptions given;
  given.output_format = arguments.text("--output-format");
  choose_output_format(format_from(arguments), given, arguments.text("--output").value_or(""));
  if (given.output_format) arguments.set("--output-format", {*given.output_format});
  return arguments;
}

}  // namespace hbsign::app
