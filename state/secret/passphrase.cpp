#include "state/secret/passphrase.hpp"

#include <algorithm>

#include "core/support/error.hpp"

namespace hbsign::state {

void check_new_passphrase(const std::optional<Secret>& passphrase) {
  constexpr int least = 8;
  const auto starts_character = [](std::uint8_t byte) { return (byte & 0xc0) != 0x80; };
  if (!passphrase || std::ranges::count_if(*passphrase, starts_character) >= least) return;
  throw Error{Failure::usage,
              "a new passphrase needs at least " + std::to_string(least) + " characters",
              "choose a longer one, since whoever has the store can guess at it undisturbed"};
}

}  // namespace hbsign::state
