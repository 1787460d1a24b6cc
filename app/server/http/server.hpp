// The listening socket, and a thread for each connection.
#pragma once

#include <list>
#include <mutex>
#include <thread>

#include "app/server/http/exchange.hpp"

namespace hbsign::app::server {

// Called on the connections' threads.
class Handler {
 public:
  virtual ~Handler() = default;

  // Answers, or throws. It calls `trust` once it knows the caller: until then the connection may
  // be closed to make room for another.
  virtual void handle(Exchange& exchange, const std::function<void()>& trust) = 0;

  // Answers with what handle() or the reading of a request threw.
  virtual void refuse(Exchange& exchange, const Error& error) = 0;
};

// Returns whether HOST:PORT is on loopback. Throws Error for any other, unless `tls` is set.
bool check_address(const std::string& address, const TlsContext& tls);

class Server {
 public:
  // Binds HOST:PORT. Throws Error.
  Server(const std::string& address, TlsContext tls);
  ~Server();

  const std::string& url() const { return url_; }
  int descriptor() const { return listener_.descriptor(); }  // Readable when accept() has work.
  void replace_tls(TlsContext tls) { tls_ = std::move(tls); }

  void accept(Handler& handler);

  // Takes no more requests, and returns once those of known callers are answered. When `time` is
  // up it calls `hurry` and cuts them off.
  void drain(TimedSocket::Clock::duration time, const std::function<void()>& hurry);

 private:
  enum class Phase { stranger, trusted, closing, over };
  struct Connection {
    File socket;
    Phase phase = Phase::stranger;
    TimedSocket::Clock::time_point since = TimedSocket::Clock::now();
    std::thread thread = {};
  };

  void converse(Connection& connection, const TlsContext& tls, Handler& handler);
  bool enter(Connection& connection, Phase phase);
  bool make_room();
  void cut_off(Connection& connection);
  bool reap();

  File listener_;
  std::string url_;
  TlsContext tls_;
  std::mutex mutex_;  // For what follows.
  std::list<Connection> connections_;
  bool draining_ = false;
};

}  // namespace hbsign::app::server
