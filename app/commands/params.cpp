#include <cstring>

#include "app/cli/report.hpp"
#include "app/commands/commands.hpp"
#include "core/sign/hashes.hpp"
#include "core/sign/parameters.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

using sign::ParameterSet;

// The one set that `word` names, or else all those with `word` in their names.
std::vector<ParameterSet> matching(const std::string& word, bool experimental) {
  try {
    const ParameterSet set = ParameterSet::parse(word);
    if (experimental || !set.experimental()) return {set};
  } catch (const Error&) {
    if (word.find(',') != std::string::npos) throw;  // Says what is wrong with the levels.
  }
  std::vector<ParameterSet> sets = ParameterSet::standard_sets();
  if (experimental) {
    for (const ParameterSet& set : ParameterSet::experimental_sets()) sets.push_back(set);
  }
  std::erase_if(sets, [&](const ParameterSet& set) {
    return strcasestr(set.name().c_str(), word.c_str()) == nullptr;
  });
  return sets;
}

int run_params(const Arguments& arguments) {
  const std::string word = arguments.text("SET").value_or("");
  const std::vector<ParameterSet> sets = matching(word, arguments.has("--experimental"));
  if (sets.empty()) {
    throw Error{Failure::usage, "no parameter set matches " + in_quotes(word),
                "\"hbsign params\" lists them all; the research variants need --experimental"};
  }
  std::vector<std::vector<std::string>> table{
      {"set", "short", "signatures", "signature bytes", "key bytes"}};
  for (const ParameterSet& set : sets) {
    Json fields{{"params", set.name()},
                {"scheme", formats::name_of(set.scheme())},
                {"hash", sign::find_hash(set.at(0).hash)->name},
                {"hash_size", set.node_size()},
                {"levels", set.levels()},
                {"height", set.total_height()},
                {"capacity", set.capacity()},
                {"signature_size", set.signature_size()},
                {"public_key_size", set.public_key_size()},
                {"experimental", set.experimental()}};
    if (const auto short_name = set.short_name()) fields["short"] = *short_name;
    report(fields, {});
    table.push_back({set.name(), set.short_name().value_or(""), std::to_string(set.capacity()),
                     std::to_string(set.signature_size()), std::to_string(set.public_key_size())});
  }
  report_table(table);
  return 0;
}

}  // namespace

Command params_command() {
  return {.name = "params",
          .summary = "List the parameter sets",
          .description =
              "Lists each set with its capacity and sizes. LMS sets join with commas, top level "
              "first, into HSS keys of up to 8 levels; their sizes here include HSS's 4-byte "
              "prefix. With --experimental the research variants are listed too.",
          .options = {{"SET", "", "One set, or a word to look for in the names"}},
          .examples = {"hbsign params", "hbsign params shake", "hbsign params 10/4,5/8"},
          .run = run_params};
}

}  // namespace hbsign::app
