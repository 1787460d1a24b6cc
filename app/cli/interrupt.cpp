#include "app/cli/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

#include "core/support/hooks.hpp"

namespace hbsign::app {
namespace {

std::atomic<long> first_signal_ms{0};
std::atomic<int> finishing{0};

void on_signal(int) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const long now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000 + 1;
  long first = 0;
  if (!first_signal_ms.compare_exchange_strong(first, now_ms) && now_ms - first >= 1000) {
    _exit(static_cast<int>(Failure::interrupted));
  }
}

}  // namespace

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = on_signal;  // Without SA_RESTART, so that a blocked read returns.
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);  // These two become write errors.
  std::signal(SIGXFSZ, SIG_IGN);
}

void interrupt() { first_signal_ms = 1; }

bool interrupted() { return first_signal_ms != 0; }

void forget_interrupt() { first_signal_ms = 0; }

void stop_if_interrupted() {
  if (finishing == 0) Hooks{interrupted}.stop_if_cancelled();
}

Finishing::Finishing() { ++finishing; }

Finishing::~Finishing() { --finishing; }

}  // namespace hbsign::app
