#include "state/sql/libpq.hpp"

#include <dlfcn.h>
#include <libpq-fe.h>

#include <algorithm>
#include <array>

namespace hbsign::state {
namespace {

constexpr Oid bytea_type = 17;
constexpr Oid bigint_type = 20;
constexpr Oid text_type = 25;
constexpr int binary_format = 1;

void* load_function(const char* name) {
  static void* const library = dlopen("libpq.so.5", RTLD_NOW | RTLD_LOCAL);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw Error{Failure::usage, "a PostgreSQL URL needs the library libpq.so.5, which is missing",
                "install it; Debian's package is libpq5"};
  }
  return function;
}

// The library's function of this name, with the type that its header declares.
#define LIBPQ(name)                                                                         \
  ([] {                                                                                     \
    static const auto function = reinterpret_cast<decltype(&(name))>(load_function(#name)); \
    return function;                                                                        \
  }())

// Whether a slip in the URL may have put a password into another option, which messages quote.
bool may_hold_stray_password(std::string_view name, std::string_view value) {
  const auto has = [&](std::string_view part) { return value.find(part) != value.npos; };
  if (name.ends_with("password")) return false;
  if (name == "port") {
    const bool one_too_long = value.size() > 5 && !has(",");
    return one_too_long || value.find_first_not_of("0123456789,") != value.npos;
  }
  return has("password=") || (name == "user" && has(":")) ||
         ((name == "host" || name == "dbname") && has("@"));
}

// The password in `url`. A malformed URL is refused unseen: libpq would quote it, or take part of
// the password for a host or port and quote that.
std::string checked_password(const std::string& url, const std::string& role) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options{
      LIBPQ(PQconninfoParse)(url.c_str(), nullptr), LIBPQ(PQconninfoFree)};
  bool well_formed = options != nullptr;
  std::string password;
  for (const auto* option = options.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    const std::string_view name = option->keyword;
    const std::string_view value = option->val != nullptr ? option->val : "";
    if (name == "password") password = value;
    well_formed &= !may_hold_stray_password(name, value);
  }
  if (!well_formed) {
    throw Error{Failure::usage, "the " + role + "'s PostgreSQL URL is malformed",
                "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters "
                "percent-encoded (@ is %40, / is %2F)"};
  }
  return password;
}

Row row_of(const PGresult* result, int row) {
  std::vector<std::string> columns;
  Cells cells;
  for (int column = 0; column < LIBPQ(PQnfields)(result); ++column) {
    columns.emplace_back(LIBPQ(PQfname)(result, column));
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
  return Row{std::move(columns), std::move(cells)};
}

// By the class of the SQLSTATE: Appendix A of the PostgreSQL manual.
Error failure_of(std::string_view code, const std::string& cause) {
  if (code == "42501" || code == "3F000") {
    return {Failure::usage, cause, "let this user create and change tables in its schema"};
  }
  if (code.starts_with("42") || code.starts_with("23") || code.starts_with("XX")) {
    return {Failure::unsafe, cause, "hbsign's tables are damaged or were changed; check them"};
  }
  return {Failure::retry, cause, Reason::connection_lost};
}

}  // namespace

Connection::Connection(const std::string& url, std::string role)
    : role_{std::move(role)},
      password_{checked_password(url, role_)},
      handle_{nullptr, LIBPQ(PQfinish)} {
  // Defaults that turn a silent network into an error. The URL comes last and overrides them.
  const std::array<const char*, 7> names{"connect_timeout",
                                         "keepalives_idle",
                                         "keepalives_interval",
                                         "tcp_user_timeout",
                                         "application_name",
                                         "dbname",
                                         nullptr};
  const std::array<const char*, 7> values{"20",     "20",        "10",   "60000",
                                          "hbsign", url.c_str(), nullptr};
  handle_.reset(LIBPQ(PQconnectdbParams)(names.data(), values.data(), /*expand_dbname=*/1));
  if (LIBPQ(PQstatus)(handle_.get()) != CONNECTION_OK) {
    throw Error{Failure::retry, explain(LIBPQ(PQerrorMessage)(handle_.get())),
                "check the URL, the password and that the server is up, then try again"};
  }
  LIBPQ(PQsetNoticeProcessor)
  (
      handle_.get(), [](void*, const char*) {}, nullptr);
}

std::vector<Row> Connection::execute(const std::string& sql, const Cells& parameters) {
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

  const std::unique_ptr<PGresult, void (*)(PGresult*)> result{
      LIBPQ(PQexecParams)(handle_.get(), sql.c_str(), static_cast<int>(parameters.size()),
                          types.data(), values.data(), lengths.data(), formats.data(),
                          binary_format),
      LIBPQ(PQclear)};
  const ExecStatusType status = LIBPQ(PQresultStatus)(result.get());
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
    const char* const code = LIBPQ(PQresultErrorField)(result.get(), PG_DIAG_SQLSTATE);
    throw failure_of(code != nullptr ? code : "", explain(LIBPQ(PQerrorMessage)(handle_.get())));
  }
  // The COMMIT of a transaction that has failed reports success, under another name.
  if (sql == "COMMIT" && LIBPQ(PQcmdStatus)(result.get()) != sql) {
    throw failure_of("", explain("the transaction was rolled back"));
  }

  std::vector<Row> rows;
  const int count = LIBPQ(PQntuples)(result.get());
  rows.reserve(static_cast<std::size_t>(count));
  for (int row = 0; row < count; ++row) rows.push_back(row_of(result.get(), row));
  return rows;
}

std::string Connection::explain(const char* message) const {
  std::string text = message;
  text.resize(std::min(text.size(), text.find('\n')));  // Later lines may quote a row.
  for (std::size_t at = 0; !password_.empty() && (at = text.find(password_, at)) != text.npos;) {
    text.replace(at, password_.size(), "***");
    at += 3;
  }
  return "the " + role_ + "'s PostgreSQL server: " + text;
}

}  // namespace hbsign::state
