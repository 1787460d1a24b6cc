// What the commands that change a key share: who does it and why, and the question before a loss.
#pragma once

#include <functional>

#include "app/cli/command.hpp"
#include "state/log/author.hpp"

namespace hbsign::app {

std::string local_evidence();  // A JSON object whose "by" names this user and host.

inline const Option note_option{"--note", "TEXT", "Why this is done, for the key's log"};
state::Author author_from(const Arguments& arguments);  // Throws Error for a bad --note.

inline const Option yes_option{"--yes", "", "Give indices up without asking at the terminal"};

// On a terminal, and without --yes, calls `count` and asks whether that many indices of the key
// are to be given up, unless there are none. Throws Error if the answer is not yes.
void confirm_loss(const Arguments& arguments, const std::string& key,
                  const std::function<std::uint64_t()>& count);

}  // namespace hbsign::app
