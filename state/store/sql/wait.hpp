// Every wait of the engines is one of these, so it has a deadline and its caller can end it.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "core/support/hooks.hpp"

namespace hbsign::state {

// For a lock, or for a server to come back.
inline constexpr std::chrono::seconds patience{60};

// Each call that waits returns false or nothing once the wait is over: at its deadline, or when it
// has been cancelled and has lasted a second. That second lets a cancelled search save its
// progress.
class Wait {
 public:
  explicit Wait(const Hooks& hooks, std::chrono::milliseconds limit = patience)
      : hooks_{hooks}, limit_{limit} {}

  bool pause(std::chrono::milliseconds time) const;

  // Until poll(2) reports one of `events`, or a failure.
  bool until_ready(int descriptor, short events) const;

  // For a call that blocks and that only a signal could interrupt. It runs on a thread of its own,
  // which is left behind if the wait ends first, so it must own all that it uses.
  template <typename Call>
  auto result_of(Call call) const {
    const auto result = std::make_shared<std::optional<decltype(call())>>();
    return finishes([result, call] { *result = call(); }) ? std::move(*result) : std::nullopt;
  }

  // Throws `timeout`, unless the caller ended the wait.
  [[noreturn]] void give_up(const Error& timeout) const;

 private:
  bool is_over() const;
  bool finishes(std::function<void()> call) const;

  const Hooks& hooks_;
  std::chrono::milliseconds limit_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace hbsign::state
