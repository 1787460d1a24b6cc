#include "core/support/message.hpp"

namespace hbsign {

void Message::stream(std::optional<Counter> counter, const Sink& sink) const {
  if (head) head(sink);
  if (!counter_at) {
    sink(tail);
    return;
  }
  Bytes filled = to_bytes(ByteView{tail}.first(*counter_at));
  append_big_endian(filled, static_cast<std::uint64_t>(counter.value()), counter_size);
  append(filled, ByteView{tail}.subspan(*counter_at + counter_size));
  sink(filled);
}

}  // namespace hbsign
