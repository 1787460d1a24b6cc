#include "state/store/sql/sqlite_statement.hpp"

#include <sqlite3.h>

namespace hbsign::state {
namespace {

int bind_cell(sqlite3_stmt* statement, int at, const Cell& cell) {
  if (const auto* number = std::get_if<std::uint64_t>(&cell)) {
    return sqlite3_bind_int64(statement, at, static_cast<sqlite3_int64>(*number));
  }
  if (const auto* text = std::get_if<std::string>(&cell)) {
    return sqlite3_bind_text64(statement, at, text->data(), text->size(), nullptr, SQLITE_UTF8);
  }
  const auto& bytes = std::get<Bytes>(cell);
  return bytes.empty() ? sqlite3_bind_zeroblob(statement, at, 0)
                       : sqlite3_bind_blob64(statement, at, bytes.data(), bytes.size(), nullptr);
}

Cells current_cells(sqlite3_stmt* statement) {
  const int count = sqlite3_column_count(statement);
  Cells cells;
  cells.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) {
    const int type = sqlite3_column_type(statement, i);
    if (type == SQLITE_INTEGER) {
      cells.emplace_back(static_cast<std::uint64_t>(sqlite3_column_int64(statement, i)));
      continue;
    }
    const auto* data = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement, i));
    const ByteView value{data, static_cast<std::size_t>(sqlite3_column_bytes(statement, i))};
    if (type == SQLITE_TEXT) {
      cells.emplace_back(std::string{text_of(value)});
    } else {
      cells.emplace_back(to_bytes(value));
    }
  }
  return cells;
}

void make_ready_again(sqlite3_stmt* statement) {
  sqlite3_reset(statement);  // It only repeats the last step's result.
  sqlite3_clear_bindings(statement);
}

}  // namespace

void SqliteStatement::Finalize::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

int SqliteStatement::prepare(sqlite3* database, const std::string& sql) {
  sqlite3_stmt* prepared = nullptr;
  const int result =
      sqlite3_prepare_v3(database, sql.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &prepared, nullptr);
  std::unique_ptr<sqlite3_stmt, Finalize> handle{prepared};
  if (result != SQLITE_OK) return result;

  auto names = std::make_shared<std::vector<std::string>>();
  for (int i = 0; i < sqlite3_column_count(prepared); ++i) {
    const char* const name = sqlite3_column_name(prepared, i);
    if (name == nullptr) return SQLITE_NOMEM;
    names->emplace_back(name);
  }
  columns_ = std::move(names);
  places_.clear();
  for (int i = 1; i <= sqlite3_bind_parameter_count(prepared); ++i)
    places_.push_back(sqlite3_bind_parameter_index(prepared, ('$' + std::to_string(i)).c_str()));
  handle_ = std::move(handle);
  return SQLITE_OK;
}

int SqliteStatement::run(const Cells& parameters, std::vector<Row>& rows) {
  if (parameters.size() != places_.size()) return SQLITE_RANGE;
  const std::unique_ptr<sqlite3_stmt, void (*)(sqlite3_stmt*)> running{handle_.get(),
                                                                       make_ready_again};
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const int bound = bind_cell(running.get(), places_[i], parameters[i]);
    if (bound != SQLITE_OK) return bound;
  }
  int result = sqlite3_step(running.get());
  for (; result == SQLITE_ROW; result = sqlite3_step(running.get()))
    rows.emplace_back(columns_, current_cells(running.get()));
  return result;
}

}  // namespace hbsign::state
