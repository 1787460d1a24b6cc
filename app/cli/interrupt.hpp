// Ctrl-C and SIGTERM, turned into a request that work stops where it is convenient.
// The store never depends on this: it is consistent wherever the process dies.
#pragma once

namespace hbsign::app {

// A second signal, a second or more after the first, ends the process at once.
void catch_interrupts();

void interrupt();  // As a signal does.
bool interrupted();
void forget_interrupt();
void stop_if_interrupted();  // Throws Error.

// While one exists, stop_if_interrupted() lets short work finish.
struct Finishing {
  Finishing();
  Finishing(const Finishing&) = delete;
  ~Finishing();
};

}  // namespace hbsign::app
