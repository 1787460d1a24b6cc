#include "core/support/message.hpp"

namespace hbsign {

void Message::stream(std::optional<Counter> counter, const Sink& sink) const {
  if (head) head(sink);
  if (!counter_at) return sink(tail);
  sink(concat({ByteView{tail}.first(*counter_at),
               big_endian(static_cast<std::uint64_t>(counter.value()), counter_size),
               ByteView{tail}.subspan(*counter_at + counter_size)}));
}

}  // namespace hbsign
