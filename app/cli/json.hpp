// A JSON value. Only json.cpp includes nlohmann/json, which is slow to compile.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hbsign::app {

class Json {
 public:
  enum class Kind { null, flag, whole, real, text, list, object };
  struct Member;

  Json() = default;
  Json(bool flag) : kind_{Kind::flag}, whole_{flag} {}
  Json(std::uint64_t whole) : kind_{Kind::whole}, whole_{whole} {}
  Json(double real) : kind_{Kind::real}, real_{real} {}
  Json(std::string text) : kind_{Kind::text}, text_{std::move(text)} {}
  Json(const char* text) : Json(std::string{text}) {}
  static Json list(const std::vector<std::string>& texts = {});
  static Json object(const std::vector<Member>& members);
  static Json object();

  // `text` may hold any bytes. Throws Error (usage) about `what` unless it is one JSON value, at
  // most 16 deep, whose objects have at most 256 members and no name twice.
  static Json parse(std::string_view text, const std::string& what);

  // One line of ASCII. Bytes that are not UTF-8 are escaped as --json does.
  std::string dump() const;

  bool operator==(const Json& other) const;  // The order of members does not matter.

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::null; }

  // Each gives nothing for a value of another kind.
  std::optional<bool> flag() const;
  std::optional<std::uint64_t> whole() const;
  std::optional<double> number() const;
  std::optional<std::string> text() const;
  std::optional<std::vector<std::string>> texts() const;

  const std::vector<Json>& items() const { return items_; }  // Of a list or an object.
  const std::vector<std::string>& names() const { return names_; }
  const Json& operator[](std::string_view name) const;  // Null if there is no such member.

  Json& add(Json item);                    // To a list. Both return what was added.
  Json& add(std::string name, Json item);  // To an object, in place of one of that name.

 private:
  Kind kind_ = Kind::null;
  std::uint64_t whole_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<Json> items_;
  std::vector<std::string> names_;
};

struct Json::Member {
  Member(std::string its_name, Json its_value)
      : name{std::move(its_name)}, value{std::move(its_value)} {}
  std::string name;
  Json value;
};

}  // namespace hbsign::app
