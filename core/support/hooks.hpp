// How a caller stops the library and hears from it. The library has no signal and prints nothing.
#pragma once

#include <functional>

#include "core/support/error.hpp"

namespace hbsign {

enum class Level { detail, note, warning };

// Both are called from any thread that calls the library, and from threads of its own.
struct Hooks {
  std::function<bool()> cancelled = [] { return false; };  // Asked many times a second in a wait.
  std::function<void(Level, const std::string&)> log = [](Level, const std::string&) {};

  void stop_if_cancelled() const {
    if (!cancelled()) return;
    throw Error{Failure::interrupted, "interrupted", "nothing is damaged; run the command again"};
  }
};

}  // namespace hbsign
