// What the log knows of the token in which a key lies.
#pragma once

#include "state/log/journal.hpp"
#include "state/store/key_info.hpp"

namespace hbsign::state {

// The member of a detail that says, in words, what became of the token or of its indices.
inline constexpr const char* token_member = "hsm";

struct TokenHistory {
  // Some token has signed with the index before this one. The indices from here to the key's next
  // one were given up by an operator, and the token may still have to get past them.
  std::uint64_t used_below;

  // Intents since then that may have spent an index, and have no signature in the log.
  std::uint64_t unanswered;
};

// It reads back only as far as the last index that the token is known to have used.
TokenHistory token_history(const Journal& journal, const KeyInfo& key);

// A token gets past an index only by signing with it. Throws Error if giving up the indices from
// `from` to `to` would keep the key's token at that for too long.
void check_token_can_skip(const KeyInfo& key, std::uint64_t from, std::uint64_t to);

}  // namespace hbsign::state
