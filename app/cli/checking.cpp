#include "app/cli/checking.hpp"

#include "app/cli/input.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {

Option scheme_option(const std::string& help) {
  return {.name = "--scheme",
          .value_name = "SCHEME",
          .help = help,
          .choices = {"lms", "hss", "xmss", "xmssmt"}};
}

std::optional<Scheme> scheme_from(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.text("--scheme");
  return name ? std::optional{formats::scheme_named(*name)} : std::nullopt;
}

PublicKey trusted_key(const Arguments& arguments) {
  return key_in(read_file(arguments.required("--pub"), "public key", max_key_file), arguments);
}

PublicKey key_in(ByteView file, const Arguments& arguments) {
  PublicKey key = formats::read_public_key(file, scheme_from(arguments));
  const std::string params = sign::key_params(key);
  if (sign::is_experimental(key) && !arguments.has("--experimental")) {
    throw Error{Failure::usage, "the key is of the research variant " + params,
                "add --experimental if you mean to use a set that follows no standard"};
  }
  return key;
}

void add_facts(Fields& fields, const formats::Facts& facts) {
  for (const auto& [name, fact] : facts) {
    fields.emplace_back(name, std::visit([](const auto& value) { return Value{value}; }, fact));
  }
}

}  // namespace hbsign::app
