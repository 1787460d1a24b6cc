#include "core/support/json.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "core/support/error.hpp"
#include "core/support/printable.hpp"

namespace hbsign {
namespace {

constexpr std::size_t max_depth = 16;
constexpr std::size_t max_members = 256;
constexpr std::size_t max_values = 1 << 16;

// Takes the parser's events, and builds nothing.
struct JsonLimits {
  const std::string& what;
  std::vector<std::set<std::string>> open = {};  // The names in each open object or list.
  std::size_t values = 0;

  bool null() { return require(++values <= max_values, "has too many values"); }
  bool boolean(bool) { return null(); }
  bool number_integer(std::int64_t) { return null(); }
  bool number_unsigned(std::uint64_t) { return null(); }
  bool number_float(double, const std::string&) { return null(); }
  bool string(std::string&) { return null(); }
  bool binary(Json::binary_t&) { return null(); }
  bool start_object(std::size_t size) { return start_array(size); }
  bool end_object() { return end_array(); }

  bool start_array(std::size_t) {
    open.emplace_back();
    return require(open.size() <= max_depth, "is nested too deeply") && null();
  }

  bool end_array() {
    open.pop_back();
    return true;
  }

  bool key(std::string& name) {
    return require(open.back().insert(name).second, "has " + in_quotes(name) + " twice") &&
           require(open.back().size() <= max_members, "has an object with too many members");
  }

  // The library's own message would quote the text, which may be a token.
  bool parse_error(std::size_t position, const std::string&, const Json::exception&) const {
    return require(false, "is not JSON from byte " + std::to_string(position) + " on");
  }

  bool require(bool holds, const std::string& fault) const {
    if (!holds) throw Error{Failure::usage, what + " " + fault, "correct it, and try again"};
    return true;
  }
};

Json with_valid_utf8(const Json& value) {
  if (value.is_string()) return valid_utf8(value.get_ref<const std::string&>());
  if (!value.is_structured()) return value;
  Json copy(value.type());
  for (const auto& [name, item] : value.items()) {
    (value.is_array() ? copy.emplace_back() : copy[valid_utf8(name)]) = with_valid_utf8(item);
  }
  return copy;
}

}  // namespace

Json parse_json(std::string_view text, const std::string& what) {
  JsonLimits limits{what};
  Json::sax_parse(text, &limits);
  return Json::parse(text);
}

Json object_or_null(std::string_view text) try {
  Json value = parse_json(text, "");
  return value.is_object() ? value : Json();
} catch (const Error&) {
  return {};
}

std::string json_line(const Json& value) {
  return with_valid_utf8(value).dump(-1, ' ', /*ensure_ascii=*/true);
}

const Json& member(const Json& object, std::string_view name) {
  static const Json null;
  const auto found = object.find(std::string{name});
  return found != object.end() ? *found : null;
}

std::optional<std::string> text_at(const Json& object, std::string_view name) {
  return as_text(member(object, name));
}

std::optional<std::uint64_t> whole_at(const Json& object, std::string_view name) {
  const Json& value = member(object, name);
  return value.is_number_unsigned() ? std::optional{value.get<std::uint64_t>()} : std::nullopt;
}

const Json& list_at(const Json& object, std::string_view name) {
  static const Json empty = Json::array();
  const Json& value = member(object, name);
  return value.is_array() ? value : empty;
}

std::optional<std::string> as_text(const Json& value) {
  return value.is_string() ? std::optional{value.get<std::string>()} : std::nullopt;
}

}  // namespace hbsign
