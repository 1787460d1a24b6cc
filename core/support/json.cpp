#include "core/support/json.hpp"

#include <nlohmann/json.hpp>

#include "core/support/error.hpp"
#include "core/support/printable.hpp"

namespace hbsign {
namespace {

constexpr std::size_t max_depth = 16;
constexpr std::size_t max_members = 256;
constexpr std::size_t max_values = 1 << 16;

// Takes the parser's events, and builds the value for as long as that keeps within the limits.
struct JsonBuilder {
  const std::string& what;
  Json& root;
  std::vector<Json*> open = {};  // Objects and lists. Only the last one grows, so none moves.
  Json* named = &root;           // Where the next value goes, unless that is in a list.
  std::size_t values = 0;

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string&) { return add(value); }
  bool string(std::string& value) { return add(value); }
  bool binary(Json::binary_t&) { return null(); }  // JSON text has none.
  bool start_array(std::size_t) { return start(Json::array()); }
  bool end_object() { return end_array(); }

  // An object copies all that it holds whenever it outgrows its room, and the root holds most.
  bool start_object(std::size_t) {
    constexpr std::size_t usual_members = 16;
    Json object = Json::object();
    if (open.empty()) object.get_ref<Json::object_t&>().reserve(usual_members);
    return start(std::move(object));
  }

  bool end_array() {
    open.pop_back();
    return true;
  }

  bool key(std::string& name) {
    auto& object = open.back()->get_ref<Json::object_t&>();
    const auto [place, is_new] = object.emplace(name, nullptr);
    if (!is_new) refuse("has " + in_quotes(name) + " twice");
    if (object.size() > max_members) refuse("has an object with too many members");
    named = &place->second;
    return true;
  }

  bool add(Json value) {
    if (++values > max_values) refuse("has too many values");
    if (!open.empty() && open.back()->is_array()) named = &open.back()->emplace_back();
    *named = std::move(value);
    return true;
  }

  bool start(Json empty) {
    if (open.size() == max_depth) refuse("is nested too deeply");
    add(std::move(empty));
    open.push_back(named);
    return true;
  }

  // The library's own message would quote the text, which may be a token.
  bool parse_error(std::size_t position, const std::string&, const Json::exception&) const {
    refuse("is not JSON from byte " + std::to_string(position) + " on");
  }

  [[noreturn]] void refuse(const std::string& fault) const {
    throw Error{Failure::usage, what + " " + fault, "correct it, and try again"};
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
  Json value;
  JsonBuilder builder{what, value};
  Json::sax_parse(text, &builder);
  return value;
}

Json object_or_null(std::string_view text) try {
  Json value = parse_json(text, "");
  if (!value.is_object()) value = nullptr;
  return value;
} catch (const Error&) {
  return {};
}

std::string json_line(const Json& value) {
  const auto dump = [](const Json& valid) { return valid.dump(-1, ' ', /*ensure_ascii=*/true); };
  try {
    return dump(value);
  } catch (const Json::type_error&) {  // Some text is not UTF-8.
    return dump(with_valid_utf8(value));
  }
}

const Json& member(const Json& object, std::string_view name) {
  static const Json null;
  if (!object.is_object()) return null;
  for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
    if (key == name) return value;
  }
  return null;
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
