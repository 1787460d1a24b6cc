// One HTTP request and its answer. Boost.Beast reads and writes them, in exchange.cpp alone.
#pragma once

#include <map>

#include "app/server/http/timed_socket.hpp"
#include "core/support/error.hpp"
#include "core/support/stream.hpp"

namespace hbsign::app::server {

// A failure that has an HTTP status of its own.
struct HttpError : Error {
  HttpError(unsigned code, const Error& error) : Error{error}, status{code} {}
  unsigned status;
};

using Headers = std::map<std::string, std::string>;

class Exchange {
 public:
  explicit Exchange(TimedSocket& socket);
  ~Exchange();

  // Reads the next request up to its body. False if the peer sent none. Throws HttpError.
  bool read_head();
  std::string method() const;  // HEAD reads as GET, and its answer loses its body.
  std::string target() const;
  bool has_body() const;                              // If only an empty one.
  std::string header(const std::string& name) const;  // All its lines, with commas between.

  // Until this call the body stays unread, but for what came in one piece with the head, and a
  // client that asked for "100 Continue" has not been told to send it. Throws HttpError.
  void read_body(const Sink& sink);

  // A client that is gone is no error.
  void answer(unsigned status, const Headers& headers, std::string_view body);

  // An answer of unknown length. If `body` throws, then either nothing is answered() yet, or the
  // answer is cut short in a way that clients notice. Its sink throws once the client is gone.
  void answer_in_pieces(const Headers& headers, const std::function<void(const Sink&)>& body);

  bool answered() const;
  bool reusable() const;  // Whether another request may follow on this connection.
  bool peer_left() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hbsign::app::server
