// A connection through libpq, which is loaded only when a PostgreSQL URL is named.
#pragma once

#include "state/sql/database.hpp"

struct pg_conn;

namespace hbsign::state {

class Connection {
 public:
  // Throws Error. No message shows the URL or its password.
  Connection(const std::string& url, std::string role);

  // Results must have the types BIGINT, TEXT or BYTEA.
  std::vector<Row> execute(const std::string& sql, const Cells& parameters);

 private:
  std::string explain(const char* message) const;

  std::string role_;
  std::string password_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
};

}  // namespace hbsign::state
