// A connection through libpq, which is loaded only when a PostgreSQL URL is named.
#pragma once

#include <libpq-fe.h>

#include "core/support/shared_library.hpp"
#include "state/store/sql/database.hpp"
#include "state/store/sql/wait.hpp"

namespace hbsign::state {

inline constexpr SharedLibrary libpq{"libpq.so.5", "install it; Debian's package is libpq5"};
#define LIBPQ(name) LOADED(libpq, name)

using LibpqHandle = std::unique_ptr<PGconn, void (*)(PGconn*)>;

// Failures throw Error. No message shows the URL or its password.
class LibpqConnection {
 public:
  LibpqConnection(std::string url, std::string role, Hooks hooks);  // Does not connect yet.
  LibpqConnection(const LibpqConnection&) = delete;

  // What open() looks for among the servers that the URL names.
  enum class Seek {
    any,        // The primary, or else a standby. It waits only for one that is starting.
    any_again,  // The same, and it waits for one that is down.
    primary_again
  };
  void open(Seek seek);
  void close() { handle_.reset(); }

  // False after execute() has found the connection lost, or has given up waiting for an answer.
  bool is_open() const { return handle_ != nullptr; }
  bool timed_out() const { return timed_out_; }

  // Results must have the types BIGINT, TEXT or BYTEA.
  std::vector<Row> execute(const std::string& sql, const Cells& parameters);

 private:
  using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

  void send(const std::string& sql, const Cells& parameters);
  Result receive();
  [[noreturn]] void lost();
  std::string explain(std::string text) const;

  std::string url_;
  std::string role_;
  Hooks hooks_;
  std::string password_;
  std::string warning_;  // The server's, to the present statement.
  bool timed_out_ = false;
  LibpqHandle handle_;
};

}  // namespace hbsign::state
