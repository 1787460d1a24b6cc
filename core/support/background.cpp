#include "core/support/background.hpp"

#include <sched.h>

#include <algorithm>

namespace hbsign {
namespace {

constexpr auto on_a_thread_if_possible = std::launch::async | std::launch::deferred;

}  // namespace

unsigned usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

void run_together(const std::function<void()>& here, const std::function<void()>& beside) {
  std::future<void> done = std::async(on_a_thread_if_possible, beside);
  here();
  done.get();
}

void stream_reading_ahead(const Source& source, const Sink& sink, std::uint64_t least) {
  const std::uint64_t total = source.size();
  if (total < std::max<std::uint64_t>(least, background_piece)) return source.Source::stream(sink);
  Bytes current(background_piece), next;
  source.read(0, current);
  for (std::uint64_t offset = current.size(); offset < total; offset += current.size()) {
    next.resize(std::min<std::uint64_t>(background_piece, total - offset));
    run_together([&] { sink(current); }, [&] { source.read(offset, next); });
    std::swap(current, next);
  }
  sink(current);
}

void BackgroundWriter::write(ByteView bytes) {
  while (!bytes.empty()) {
    const std::size_t taken = std::min(bytes.size(), background_piece - filling_.size());
    append(filling_, bytes.first(taken));
    bytes = bytes.subspan(taken);
    if (filling_.size() < background_piece) return;
    wait();
    std::swap(filling_, writing_);
    filling_.clear();
    written_ = std::async(on_a_thread_if_possible, [this] {
      file_.write(writing_);
      file_.start_sync();
    });
  }
}

void BackgroundWriter::finish() {
  wait();
  file_.write(std::exchange(filling_, {}));
}

void BackgroundWriter::wait() {
  if (written_.valid()) written_.get();
}

}  // namespace hbsign
