#include "app/cli/resources.hpp"

#include <unistd.h>

#include <chrono>
#include <cmath>

#include "app/cli/interrupt.hpp"
#include "app/cli/report.hpp"
#include "core/support/background.hpp"

namespace hbsign::app {
namespace {

constexpr unsigned max_threads = 1024;

std::string bar_of(double share) {
  constexpr std::size_t width = 24;
  return fmt::format("[{:.<{}}]", std::string(static_cast<std::size_t>(share * width), '#'), width);
}

bool shows_bars() { return isatty(STDERR_FILENO) != 0 && !report_style().quiet; }

// A bar appears on a terminal once a task has run for half a second. Elsewhere, long work is
// announced once.
class Progress {
 public:
  explicit Progress(bool on_terminal) : on_terminal_{on_terminal} {}

  void operator()(std::string_view task, std::uint64_t done, std::uint64_t total) {
    const auto now = std::chrono::steady_clock::now();
    if (task != task_ || done < first_done_) {
      task_ = task;
      announced_ = false;
      started_ = now;
      first_done_ = done;  // A resumed search starts part of the way.
    }
    if (done >= total) {
      task_.clear();
      if (on_terminal_) show_transient("");
      return;
    }
    const double elapsed = std::chrono::duration<double>(now - started_).count();
    if (elapsed < 0.5 || done == first_done_) return;

    const double share = static_cast<double>(done) / static_cast<double>(total);
    const double rate = static_cast<double>(done - first_done_) / elapsed;
    const double left = std::ceil(static_cast<double>(total - done) / rate);
    if (!on_terminal_) {
      constexpr double long_work = 600;
      if (elapsed < 2 || left < long_work || std::exchange(announced_, true)) return;
      return warn(task_ + " will take about " + time_text(left, 0) +
                  "; \"hbsign estimate\" compares choices");
    }
    show_transient(fmt::format("{} {} {}%, {} left", task_, bar_of(share),
                               static_cast<int>(share * 100), time_text(left, 0)));
  }

 private:
  bool on_terminal_;
  bool announced_ = false;
  std::string task_;
  std::chrono::steady_clock::time_point started_;
  std::uint64_t first_done_ = 0;
};

}  // namespace

sign::Resources resources_from(const Arguments& arguments) {
  sign::Resources resources;
  resources.threads =
      static_cast<unsigned>(arguments.number("--threads", 1, max_threads).value_or(usable_cores()));
  resources.device = arguments.text("--device") == "cuda" ? sign::Device::cuda : sign::Device::cpu;
  resources.progress = Progress{shows_bars()};
  resources.stop_requested = interrupted;
  return resources;
}

void show_batch_progress(std::size_t done, std::size_t total) {
  if (total < 2 || !shows_bars()) return;
  const std::string bar = bar_of(static_cast<double>(done) / static_cast<double>(total));
  show_transient(done == total ? "" : fmt::format("Signing {} {} of {} files", bar, done, total));
}

std::string time_text(double seconds, int decimals) {
  if (seconds < 1) return fmt::format("{:.{}f} ms", seconds * 1000, decimals);
  if (seconds < 120) return fmt::format("{:.{}f} s", seconds, decimals);
  if (seconds < 7200) return fmt::format("{:.{}f} min", seconds / 60, decimals);
  if (seconds < 172800) return fmt::format("{:.{}f} h", seconds / 3600, decimals);
  return fmt::format("{:.{}f} days", seconds / 86400, decimals);
}

}  // namespace hbsign::app
