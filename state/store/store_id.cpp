#include "state/store/store_id.hpp"

#include "core/support/secret.hpp"
#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

constexpr std::size_t random_digits = 20;

bool checks_out(const std::string& id) { return checked_id(id) == id; }

}  // namespace

std::string new_store_id() { return checked_id(to_hex(random_bytes(random_digits / 2))); }

std::string checked_id(const std::string& id) {
  const std::string random = id.substr(0, random_digits);
  return (random + to_hex(hash_cells("hbsign store id", {random}))).substr(0, 2 * store_id_size);
}

bool is_id(const std::string& text) {
  return text.size() == 2 * store_id_size && to_hex(from_hex(text).value_or(Bytes{})) == text;
}

std::optional<std::string> id_that_was_meant(const std::string& id) {
  if (checks_out(id)) return std::nullopt;
  for (std::size_t at = 0; at < id.size(); ++at) {
    std::string meant = id;
    for (const char digit : std::string_view{"0123456789abcdef"}) {
      meant[at] = digit;
      if (checks_out(meant)) return meant;
    }
    meant = id;
    if (at > 0) std::swap(meant[at - 1], meant[at]);
    if (checks_out(meant)) return meant;
  }
  return std::nullopt;
}

}  // namespace hbsign::state
