#include "app/cli/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/cli/printable.hpp"
#include "core/support/error.hpp"

namespace hbsign::app {
namespace {

using Library = nlohmann::ordered_json;

constexpr std::size_t max_depth = 16;
constexpr std::size_t max_members = 256;
constexpr std::size_t max_values = 1 << 16;

// Takes the parser's events. Returning false stops it.
class Builder {
 public:
  Json root;
  std::string fault;

  bool null() { return place({}) != nullptr; }
  bool boolean(bool flag) { return place(flag) != nullptr; }
  bool number_integer(std::int64_t negative) {
    return number_float(static_cast<double>(negative), {});
  }
  bool number_unsigned(std::uint64_t whole) { return place(whole) != nullptr; }
  bool number_float(double real, const std::string&) { return place(real) != nullptr; }
  bool string(std::string& text) { return place(std::move(text)) != nullptr; }
  bool binary(Library::binary_t&) { return false; }
  bool start_object(std::size_t) { return enter(Json::object()); }
  bool start_array(std::size_t) { return enter(Json::list()); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }

  bool key(std::string& name) {
    const std::vector<std::string>& names = open_.back()->names();
    if (names.size() == max_members) return refuse("has an object with too many members");
    if (std::ranges::count(names, name) > 0) return refuse("has " + in_quotes(name) + " twice");
    name_ = std::move(name);
    return true;
  }

  // The library's own message would quote the text, which may be a token.
  bool parse_error(std::size_t position, const std::string&, const Library::exception&) {
    return refuse("is not JSON from byte " + std::to_string(position) + " on");
  }

 private:
  bool refuse(std::string reason) {
    fault = std::move(reason);
    return false;
  }

  Json* place(Json value) {
    if (++values_ > max_values) {
      refuse("has too many values");
      return nullptr;
    }
    if (open_.empty()) return &(root = std::move(value));
    Json& parent = *open_.back();
    return parent.kind() == Json::Kind::list ? &parent.add(std::move(value))
                                             : &parent.add(name_, std::move(value));
  }

  bool enter(Json container) {
    if (open_.size() == max_depth) return refuse("is nested too deeply");
    return open_.emplace_back(place(std::move(container))) != nullptr;
  }

  bool leave() {
    open_.pop_back();
    return true;
  }

  std::vector<Json*> open_;
  std::string name_;
  std::size_t values_ = 0;
};

Library converted(const Json& value) {
  if (const auto flag = value.flag()) return *flag;
  if (const auto whole = value.whole()) return *whole;
  if (const auto real = value.number()) return *real;
  if (const auto text = value.text()) return valid_utf8(*text);
  if (value.is_null()) return nullptr;
  const bool is_list = value.kind() == Json::Kind::list;
  Library container = is_list ? Library::array() : Library::object();
  for (std::size_t i = 0; i < value.items().size(); ++i) {
    (is_list ? container[i] : container[valid_utf8(value.names()[i])]) =
        converted(value.items()[i]);
  }
  return container;
}

}  // namespace

Json Json::list(const std::vector<std::string>& texts) {
  Json made;
  made.kind_ = Kind::list;
  for (const std::string& text : texts) made.add(text);
  return made;
}

Json Json::object() {
  Json made;
  made.kind_ = Kind::object;
  return made;
}

Json Json::object(const std::vector<Member>& members) {
  Json made = object();
  for (const auto& [name, value] : members) made.add(name, value);
  return made;
}

Json Json::parse(std::string_view text, const std::string& what) {
  Builder builder;
  if (Library::sax_parse(text.data(), text.data() + text.size(), &builder)) {
    return std::move(builder.root);
  }
  throw Error{Failure::usage, what + " " + builder.fault,
              "correct it; docs/service.md has the form"};
}

std::string Json::dump() const { return converted(*this).dump(-1, ' ', /*ensure_ascii=*/true); }

bool Json::operator==(const Json& other) const {
  if (kind_ != other.kind_ || whole_ != other.whole_ || real_ != other.real_ ||
      text_ != other.text_)
    return false;
  if (kind_ != Kind::object) return items_ == other.items_;
  return std::ranges::is_permutation(names_, other.names_) &&
         std::ranges::all_of(names_,
                             [&](const std::string& name) { return (*this)[name] == other[name]; });
}

std::optional<bool> Json::flag() const {
  return kind_ == Kind::flag ? std::optional{whole_ != 0} : std::nullopt;
}

std::optional<std::uint64_t> Json::whole() const {
  return kind_ == Kind::whole ? std::optional{whole_} : std::nullopt;
}

std::optional<double> Json::number() const {
  if (kind_ == Kind::whole) return static_cast<double>(whole_);
  return kind_ == Kind::real ? std::optional{real_} : std::nullopt;
}

std::optional<std::string> Json::text() const {
  return kind_ == Kind::text ? std::optional{text_} : std::nullopt;
}

std::optional<std::vector<std::string>> Json::texts() const {
  if (kind_ != Kind::list) return std::nullopt;
  std::vector<std::string> texts;
  for (const Json& item : items_) {
    if (item.kind_ != Kind::text) return std::nullopt;
    texts.push_back(item.text_);
  }
  return texts;
}

const Json& Json::operator[](std::string_view name) const {
  static const Json null;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (names_[i] == name) return items_[i];
  }
  return null;
}

Json& Json::add(Json item) { return items_.emplace_back(std::move(item)); }

Json& Json::add(std::string name, Json item) {
  const auto at = static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin());
  if (at < names_.size()) return items_[at] = std::move(item);
  names_.push_back(std::move(name));
  return add(std::move(item));
}

}  // namespace hbsign::app
