#include "app/cli/log_options.hpp"

#include "core/support/sha256.hpp"
#include "formats/x509/certificate.hpp"

namespace hbsign::app {
namespace {

std::uint64_t microseconds(std::time_t seconds) {
  return static_cast<std::uint64_t>(std::max<std::time_t>(seconds, 0)) * 1000000;
}

}  // namespace

Bytes head_from(const Arguments& arguments) {
  Bytes head = from_hex(arguments.required("--head")).value_or(Bytes{});
  if (head.size() == Sha256Digest{}.size()) return head;
  throw Error{Failure::usage, "--head is not 64 hexadecimal digits",
              "give the head that \"hbsign status NAME\" showed"};
}

state::Period period_from(const Arguments& arguments) {
  state::Period period;
  if (const auto since = arguments.text("--since"))
    period.since_us = microseconds(formats::parse_time(*since));
  if (const auto until = arguments.text("--until")) {
    const std::time_t length = until->find('T') == std::string::npos ? 24 * 60 * 60 : 1;
    period.until_us = microseconds(formats::parse_time(*until) + length);
  }
  if (period.since_us < period.until_us) return period;
  throw Error{Failure::usage, "--until is earlier than --since, or than 1970",
              "swap or correct them"};
}

}  // namespace hbsign::app
