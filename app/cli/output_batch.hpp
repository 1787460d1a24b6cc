// Writes files as Output::write() does, but lets those that come within a moment go to the disk
// together. Many of them are written on another thread, while the caller makes the next.
#pragma once

#include <chrono>
#include <future>
#include <list>

#include "app/cli/output.hpp"

namespace hbsign::app {

// Files appear and are reported in their order. One that cannot be written does not spoil those
// before it.
class OutputBatch {
 public:
  // All that `work` adds is written before this returns or throws.
  static void run(const std::function<void(OutputBatch&)>& work);

  void add(const Output& output, Output::Writer writer);  // It keeps both until then.

  // `report` is called once the files so far are durable. If more follow at once, these wait for
  // them, since a write that is interrupted would lose them.
  void then(std::function<void()> report, bool more_follow);

 private:
  struct Wanted {
    const Output& output;
    Output::Writer writer;
    std::function<void()> report = [] {};
  };
  struct Draft;

  OutputBatch() = default;
  void hand_over(std::launch how);
  void wait();
  void finish();
  static void write_all(const std::list<Wanted>& files, std::size_t most_open);
  static void publish(std::list<Draft> drafts);
  static void writing(const Output& output, const std::function<void()>& work);

  std::list<Wanted> waiting_;
  std::list<Wanted> writing_;
  std::future<void> written_;  // After the files, so that it is waited for before they go.
  std::chrono::steady_clock::time_point handed_over_ = std::chrono::steady_clock::now();
};

}  // namespace hbsign::app
