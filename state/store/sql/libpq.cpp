#include "state/store/sql/libpq.hpp"

#include <poll.h>

#include <algorithm>
#include <array>

namespace hbsign::state {
namespace {

constexpr Oid bytea_type = 17;
constexpr Oid bigint_type = 20;
constexpr Oid text_type = 25;
constexpr int binary_format = 1;

// Longer than the server waits for a lock, so that it has time to say so.
constexpr auto statement_patience = patience + std::chrono::seconds{5};

Row::Columns columns_of(const PGresult* result) {
  auto names = std::make_shared<std::vector<std::string>>();
  for (int column = 0; column < LIBPQ(PQnfields)(result); ++column)
    names->emplace_back(LIBPQ(PQfname)(result, column));
  return names;
}

Cells cells_in_row(const PGresult* result, int row) {
  const int count = LIBPQ(PQnfields)(result);
  Cells cells;
  cells.reserve(static_cast<std::size_t>(count));
  for (int column = 0; column < count; ++column) {
    const std::string_view value{LIBPQ(PQgetvalue)(result, row, column),
                                 static_cast<std::size_t>(LIBPQ(PQgetlength)(result, row, column))};
    const Oid type = LIBPQ(PQftype)(result, column);
    if (type == bigint_type) {
      cells.emplace_back(read_big_endian(bytes_of(value)));
    } else if (type == bytea_type) {
      cells.emplace_back(to_bytes(bytes_of(value)));
    } else {
      cells.emplace_back(std::string{value});
    }
  }
  return cells;
}

// By the SQLSTATE, or its class: Appendix A of the PostgreSQL manual.
Error failure_of(std::string_view code, const std::string& cause) {
  if (code == "42501" || code == "3F000") {
    return Error{Failure::usage, cause,
                 "grant this user that right; to make a store, let this user create tables "
                 "in its schema",
                 Reason::store_setup};
  }
  if (code == "25006")
    return Error{Failure::usage, cause, "use a user and a database that may write",
                 Reason::store_setup};
  if (code.starts_with("42") || code.starts_with("23") || code.starts_with("XX")) {
    return {Failure::unsafe, cause, "hbsign's tables are damaged or were changed; check them"};
  }
  if (code.starts_with("0A") || code.starts_with("22") || code.starts_with("54")) {
    return Error{Failure::usage, cause,
                 "check that this is PostgreSQL 13 or later, and its tables hbsign's",
                 Reason::store_setup};
  }
  if (code == "55P03") {
    return {Failure::retry, cause, "look for another hbsign that is suspended, then try again"};
  }
  return {Failure::retry, cause, "try again; with the same --request-id no index is wasted"};
}

}  // namespace

std::vector<Row> LibpqConnection::execute(const std::string& sql, const Cells& parameters) {
  timed_out_ = false;
  warning_.clear();
  if (!handle_) throw failure_of("", explain("the connection was lost"));
  send(sql, parameters);
  const Result result = receive();

  const ExecStatusType status = LIBPQ(PQresultStatus)(result.get());
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
    const char* const code = LIBPQ(PQresultErrorField)(result.get(), PG_DIAG_SQLSTATE);
    throw failure_of(code != nullptr ? code : "",
                     explain(LIBPQ(PQresultErrorMessage)(result.get())));
  }
  if (sql == "COMMIT") {
    // That of a transaction which has failed reports success, under another name. So does one whose
    // wait for a synchronous standby was cancelled, with a warning.
    if (LIBPQ(PQcmdStatus)(result.get()) != sql) warning_ = "the transaction was rolled back";
    if (!warning_.empty()) throw failure_of("", explain(warning_));
  }

  std::vector<Row> rows;
  const int count = LIBPQ(PQntuples)(result.get());
  rows.reserve(static_cast<std::size_t>(count));
  const Row::Columns columns = columns_of(result.get());
  for (int row = 0; row < count; ++row) rows.emplace_back(columns, cells_in_row(result.get(), row));
  return rows;
}

// No statement is prepared under a name: a pooler may give the next one another session.
void LibpqConnection::send(const std::string& sql, const Cells& parameters) {
  std::vector<std::string> encoded;
  std::vector<Oid> types;
  for (const Cell& cell : parameters) {
    if (const auto* number = std::get_if<std::uint64_t>(&cell)) {
      Bytes bytes;
      append_big_endian(bytes, *number, 8);
      encoded.emplace_back(text_of(bytes));
    } else if (const auto* text = std::get_if<std::string>(&cell)) {
      encoded.push_back(*text);
    } else {
      encoded.emplace_back(text_of(std::get<Bytes>(cell)));
    }
    types.push_back(std::array{bigint_type, text_type, bytea_type}[cell.index()]);
  }
  std::vector<const char*> values;
  std::vector<int> lengths;
  for (const std::string& value : encoded) {
    values.push_back(value.data());
    lengths.push_back(static_cast<int>(value.size()));
  }
  const std::vector<int> formats(parameters.size(), binary_format);

  if (LIBPQ(PQsendQueryParams)(handle_.get(), sql.c_str(), static_cast<int>(parameters.size()),
                               types.data(), values.data(), lengths.data(), formats.data(),
                               binary_format) == 0) {
    lost();
  }
}

// A statement that takes too long is not cancelled but left, with its connection. A cancelled
// COMMIT would show to other signers what the synchronous standby does not have.
LibpqConnection::Result LibpqConnection::receive() {
  const Wait wait{hooks_, statement_patience};
  Result answer{nullptr, LIBPQ(PQclear)};
  for (;;) {
    const int unsent = LIBPQ(PQflush)(handle_.get());
    if (unsent < 0 || LIBPQ(PQstatus)(handle_.get()) != CONNECTION_OK) lost();
    if (unsent == 0 && LIBPQ(PQisBusy)(handle_.get()) == 0) {
      Result next{LIBPQ(PQgetResult)(handle_.get()), LIBPQ(PQclear)};
      if (!next) return answer;
      if (!answer) answer = std::move(next);
      continue;
    }
    if (!wait.until_ready(LIBPQ(PQsocket)(handle_.get()), unsent > 0 ? POLLIN | POLLOUT : POLLIN)) {
      close();
      timed_out_ = true;
      wait.give_up(failure_of("", explain("no answer in " +
                                          std::to_string(statement_patience.count()) + " seconds"))
                       .with_hint("if it lasts, check the server and its synchronous standbys"));
    }
    if (LIBPQ(PQconsumeInput)(handle_.get()) == 0) lost();
  }
}

void LibpqConnection::lost() {
  const std::string cause = explain(LIBPQ(PQerrorMessage)(handle_.get()));
  close();
  throw failure_of("", cause);
}

std::string LibpqConnection::explain(std::string text) const {
  text.resize(std::min(text.size(), text.find('\n')));  // Later lines may quote a row.
  for (std::size_t at = 0; !password_.empty() && (at = text.find(password_, at)) != text.npos;) {
    text.replace(at, password_.size(), "***");
    at += 3;
  }
  return "the " + role_ + "'s PostgreSQL server: " + text;
}

}  // namespace hbsign::state
