#include "app/cli/sign_request.hpp"

#include <nlohmann/json.hpp>

#include "app/cli/input.hpp"

namespace hbsign::app {

Option option_of(const RequestOption& row) {
  const Takes takes = row.repeats ? Takes::many : Takes::one;
  return {"--" + row.name, row.value_name, row.help, takes, false, row.choices};
}

Option request_option(const std::string& name) {
  return option_of(*std::ranges::find(request_options(), name, &RequestOption::name));
}

state::Request request_from(const Arguments& arguments) {
  const auto named = [](const std::string& path) { return Json::object({{"name", path}}); };
  Json form;
  for (const RequestOption& row : request_options()) {
    for (const std::string& value : arguments.all("--" + row.name)) {
      Json& values = form["options"][row.name];
      if (row.is_switch()) values = Json::array();
      if (!row.is_switch()) values.push_back(row.file_limit > 0 ? named(value) : Json(value));
    }
  }
  for (const std::string& path : arguments.all("FILE")) form["files"].push_back(named(path));
  return request_from_json(form, [](const RequestOption& option, const Json& value) {
    return read_file(value.at("name"), "--" + option.name + " file", option.file_limit);
  });
}

}  // namespace hbsign::app
