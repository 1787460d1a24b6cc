// Long reads, writes and hashes on a second thread. Short ones, and any for which the system has no
// thread to give, stay on the calling thread.
#pragma once

#include <future>

#include "core/support/file.hpp"
#include "core/support/stream.hpp"

namespace hbsign {

// Each piece has a thread of its own, which costs about a fiftieth of hashing it.
inline constexpr std::size_t background_piece = 2 << 20;

// How many cores this process may run on.
unsigned usable_cores();

// Runs both, at once if it can. Neither is still running when this returns or throws.
void run_together(const std::function<void()>& here, const std::function<void()>& beside);

// As Source::stream(), reading each piece while `sink` takes the one before it. Below `least`
// bytes, that would not win back what the large pieces cost in page faults and cache misses.
void stream_reading_ahead(const Source& source, const Sink& sink, std::uint64_t least = 64 << 20);

// Fills a new file, which must outlive it. The disk starts on each piece at once, so that the sync
// at the end has little to wait for. Both calls throw std::system_error, perhaps for earlier bytes.
class BackgroundWriter {
 public:
  explicit BackgroundWriter(const File& file) : file_{file} {}
  BackgroundWriter(const BackgroundWriter&) = delete;

  void write(ByteView bytes);
  void finish();  // Writes the rest. The sync is the caller's.

 private:
  void wait();

  const File& file_;
  Bytes filling_, writing_;
  std::future<void> written_;  // Last, so that it is waited for before the bytes go.
};

}  // namespace hbsign
