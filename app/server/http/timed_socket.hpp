// One accepted socket, plain or under libssl, on which nothing waits beyond a deadline.
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "core/support/file.hpp"

struct ssl_ctx_st;
struct ssl_st;

namespace hbsign::app::server {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// TLS 1.2 or later, with this PEM chain and its key. Throws Error.
TlsContext load_tls(const std::string& certificate_file, const std::string& key_file);

class TimedSocket {
 public:
  using Clock = std::chrono::steady_clock;

  // `socket` does not block, and is borrowed. `tls` may be null.
  TimedSocket(int socket, const TlsContext& tls);

  // Allows `time` from now on, and as much again after each `step` bytes, if that is not 0.
  void allow(Clock::duration time, std::size_t step = 0);
  bool timed_out() const { return timed_out_; }

  // Both give 0 once the peer is gone or the time is up. The first read makes the handshake.
  std::size_t read_some(std::span<std::uint8_t> out);
  std::size_t write_some(ByteView bytes);

  bool peer_left() const;

  // Closing over unread bytes would reset the connection, and could destroy the answer on its way.
  // So this waits a moment for the peer to close first, and reads nothing.
  void linger();

 private:
  bool wait_for(short event);
  std::size_t transfer(std::uint8_t* in, const std::uint8_t* out, std::size_t size);

  int socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_{nullptr, nullptr};
  Clock::time_point deadline_;
  Clock::duration time_{};
  std::size_t step_ = 0;
  std::size_t moved_ = 0;
  bool timed_out_ = false;
  bool broken_ = false;
};

}  // namespace hbsign::app::server
