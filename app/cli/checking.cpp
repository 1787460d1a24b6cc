#include "app/cli/checking.hpp"

#include "app/cli/input.hpp"
#include "formats/keys/public_key.hpp"

namespace hbsign::app {
namespace {

PublicKey key_in(ByteView file, const Arguments& arguments) {
  PublicKey key = formats::read_public_key(file, scheme_from(arguments));
  const std::string params = sign::key_params(key);
  if (sign::is_experimental(key) && !arguments.has("--experimental")) {
    throw Error{Failure::usage, "the key is of the research variant " + params,
                "add --experimental if you mean to use a set that follows no standard"};
  }
  return key;
}

}  // namespace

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

std::vector<TrustedKey> trusted_keys(const Arguments& arguments, formats::Format format) {
  const std::vector<std::string> paths = arguments.all("--pub");
  std::vector<TrustedKey> keys;
  for (const std::string& path : paths) {
    Bytes file = read_file(path, "public key", max_key_file);
    try {
      PublicKey key = key_for(format, key_in(file, arguments));
      keys.push_back({path, std::move(file), std::move(key)});
    } catch (const Error& error) {
      if (paths.size() == 1) throw;
      throw Error{error.failure(), in_quotes(path) + ": " + error.what(), error.hint()};
    }
  }
  return keys;
}

void add_facts(Json& fields, const formats::Facts& facts) {
  for (const auto& [name, fact] : facts)
    fields[name] = std::visit([](const auto& value) { return Json(value); }, fact);
}

}  // namespace hbsign::app
