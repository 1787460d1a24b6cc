#include "app/wire/request_json.hpp"

#include <bit>
#include <charconv>
#include <nlohmann/json.hpp>

#include "core/support/numbers.hpp"
#include "core/support/printable.hpp"
#include "core/support/text.hpp"

namespace hbsign::app {
namespace {

using formats::OptionRow;

constexpr std::size_t max_request_id = 256;

void require(bool holds, const std::string& cause, const std::string& hint) {
  if (!holds) throw Error{Failure::usage, cause, hint};
}

void set_format_option(formats::FormatOptions& given, const OptionRow& row,
                       const std::string& text) {
  if (const auto* on = std::get_if<OptionRow::Switch>(&row.member)) {
    given.*(*on) = true;
  } else if (const auto* list = std::get_if<OptionRow::List>(&row.member)) {
    (given.*(*list)).push_back(text);
  } else if (const auto* number = std::get_if<OptionRow::Number>(&row.member)) {
    given.*(*number) = parse_number("--" + row.name, text, 0, row.most);
  } else {
    given.*std::get<OptionRow::Text>(row.member) = text;
  }
}

void set_option(state::Request& request, const RequestOption& option, const Json& value,
                const ReadOptionFile& read) {
  const bool is_file = option.file_limit > 0;
  const std::optional<std::string> text = unpacked(is_file ? member(value, "name") : value);
  if (!text || (!option.choices.empty() && std::ranges::count(option.choices, *text) == 0)) {
    throw malformed_call("has a wrong value for " + in_quotes(option.name));
  }
  const Bytes file = is_file ? read(option, value) : Bytes{};
  state::Tuning& tuning = request.tuning.value();
  if (option.format_row != nullptr) {
    set_format_option(request.options, *option.format_row,
                      is_file ? std::string{text_of(file)} : *text);
  } else if (option.name == "format") {
    request.format = formats::format_named(*text);
  } else if (option.name == "request-id") {
    check_request_id(request.id = *text);
  } else if (option.name == "tune") {
    tuning.trials = std::uint64_t{1} << parse_number("--tune", *text, 0, max_tune);
  } else if (option.name == "tune-time") {
    tuning.seconds = parse_duration("--tune-time", *text);
  } else if (option.name == "tune-in") {
    tuning.place = text == "randomizer" ? CounterPlace::randomizer : CounterPlace::message;
  } else if (option.name == "accept-best") {
    tuning.accept_best = true;
  } else if (option.name == "results") {
    tuning.results.push_back({*text, std::string{text_of(to_utf8(file).value_or(Secret{}))}});
  }
}

// Returns whether there is a search at all.
bool check_tuning(const Json& options, std::size_t files) {
  const auto has = [&](const std::string& name) { return options.contains(name); };
  require(!has("tune") || !has("tune-time"), "--tune contradicts --tune-time", "give only one");
  require(!has("export-job") || !has("results"), "--export-job contradicts --results",
          "export first, then finish in a second call");
  for (const std::string name : {"export-job", "results"}) {
    require(!has(name) || has("tune"), "--" + name + " needs --tune",
            "add --tune T, the same in both calls");
    require(!has(name) || files == 1, "a job covers one file", "sign them one by one");
  }
  for (const std::string name : {"export-job", "results", "accept-best"}) {
    require(!has(name) || has("request-id"), "--" + name + " needs --request-id",
            "give both calls the same id, which ties them to one index");
  }
  const bool is_tuned = has("tune") || has("tune-time");
  require(is_tuned || (!has("tune-in") && !has("accept-best")),
          "--tune-in and --accept-best are for tuned signing", "add --tune or --tune-time");
  return is_tuned;
}

Json attached(const std::string& name, const std::string& content, const Sink& attach) {
  attach(bytes_of(content));
  return Json::object({{"name", packed(name)}, {"size", content.size()}});
}

void add_tuning(Json& options, const state::Tuning& tuning, const Sink& attach) {
  if (tuning.seconds) {
    std::array<char, 400> digits{};  // Any double fits, and reads back exactly.
    std::to_chars(digits.begin(), digits.end(), *tuning.seconds, std::chars_format::fixed);
    options["tune-time"].push_back(std::string{digits.data()});
  } else {
    options["tune"].push_back(std::to_string(std::countr_zero(tuning.trials)));
  }
  if (tuning.place == CounterPlace::randomizer) options["tune-in"].push_back("randomizer");
  if (tuning.accept_best) options["accept-best"] = Json::array();
  for (const auto& [name, text] : tuning.results)
    options["results"].push_back(attached(name, text, attach));
}

}  // namespace

const std::vector<RequestOption>& request_options() {
  static const std::vector<RequestOption> table = [] {
    const auto can_sign = [](const formats::FormatRow& row) {
      return row.kind != formats::FormatKind::certificate;
    };
    std::vector<RequestOption> rows{
        {"request-id", "ID", "Make the call repeatable: a retry gets the same signature back"},
        {"dry-run", "", "Make every check and say what would be written, but spend no index"},
        {"tune", "T", "Try 2^T counters and sign the one that verifies fastest"},
        {"tune-time", "TIME", "Try counters for this long, such as 30s or 5m"},
        {"tune-in",
         "PLACE",
         "Where the counter goes (default: message); randomizer is for LMS and up to 1 KiB",
         {"message", "randomizer"}},
        {"accept-best", "", "Finish an interrupted or partly sharded search with its best so far"},
        {"export-job", "FILE", "Reserve an index, write the search as a job, and stop"},
        {"results",
         "FILE",
         "Finish with the results of an exported job; once for each shard",
         {},
         true,
         2 * state::max_result_file + 2},
        {"format", "FORMAT", "What to write (default: raw)", formats::format_names(can_sign)}};
    for (const OptionRow& row : formats::option_table()) {
      rows.push_back({row.name, row.value_name, row.help, row.choices,
                      std::holds_alternative<OptionRow::List>(row.member),
                      row.value_name == "FILE" ? row.most : 0, &row});
    }
    return rows;
  }();
  return table;
}

state::Request request_from_json(const Json& form, const ReadOptionFile& read) {
  const Json& options = member(form, "options");
  if (!options.is_null() && !options.is_object()) throw malformed_call("has wrong options");
  state::Request request{.tuning =
                             state::Tuning{CounterPlace::message, std::uint64_t{1} << max_tune}};
  for (const auto& [name, values] : options.items()) {
    const auto option = std::ranges::find(request_options(), name, &RequestOption::name);
    if (option == request_options().end())
      throw malformed_call("has the unknown option " + in_quotes(name));
    if (!values.is_array() || values.empty() != option->is_switch() ||
        (values.size() > 1 && !option->repeats)) {
      throw malformed_call("has a wrong value for " + in_quotes(name));
    }
    if (values.empty()) set_option(request, *option, "", read);
    for (const Json& value : values) set_option(request, *option, value, read);
  }
  for (const Json& file : list_at(form, "files")) {
    request.items.push_back({unpacked(member(file, "name")).value_or(""), nullptr});
  }
  if (!check_tuning(options, request.items.size())) request.tuning.reset();
  return request;
}

Json request_to_json(const state::Request& request, const Sink& attach) {
  Json options = Json::object();
  if (request.format != formats::Format::raw) options["format"].push_back(name_of(request.format));
  for (const OptionRow& row : formats::option_table()) {
    for (const formats::OptionValue& value : values_of(row, request.options)) {
      const auto* const text = std::get_if<std::string>(&value);
      Json& values = options.emplace(row.name, Json::array()).first.value();
      if (row.value_name.empty()) continue;
      values.push_back(text == nullptr ? Json(std::to_string(std::get<std::uint64_t>(value)))
                       : row.value_name == "FILE" ? attached(row.name, *text, attach)
                                                  : packed(*text));
    }
  }
  options["request-id"].push_back(packed(request.id));
  if (request.tuning) add_tuning(options, *request.tuning, attach);
  Json files = Json::array();
  for (const state::Item& item : request.items) {
    files.push_back(Json::object({{"name", packed(item.name)}, {"size", item.content->size()}}));
  }
  return Json::object({{"options", options}, {"files", files}});
}

void check_request_id(const std::string& id) {
  require(!id.empty() && id.size() <= max_request_id,
          id.empty() ? "--request-id is empty" : "--request-id is too long",
          "give 1 to " + std::to_string(max_request_id) + " bytes; is its variable set?");
}

Json packed(const std::string& text) {
  return valid_utf8(text) == text ? Json(text) : Json::object({{"hex", to_hex(bytes_of(text))}});
}

std::optional<std::string> unpacked(const Json& value) {
  const std::optional<Bytes> bytes = from_hex(text_at(value, "hex").value_or("?"));
  return bytes ? std::string{text_of(*bytes)} : as_text(value);
}

Error malformed_call(const std::string& fault) {
  return {Failure::usage, "the call " + fault, "docs/service-api.md has its form and limits"};
}

}  // namespace hbsign::app
