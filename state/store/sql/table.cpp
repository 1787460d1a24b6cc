#include "state/store/sql/table.hpp"

#include <algorithm>

#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

// "f(0), f(1), ..., f(count - 1)".
template <typename Item>
std::string listed(std::size_t count, const Item& item) {
  std::string list;
  for (std::size_t i = 0; i < count; ++i) list += (i == 0 ? "" : ", ") + item(i);
  return list;
}

std::string column_name(const Table& table, std::size_t i) {
  if (i == table.columns.size()) return "checksum";
  return table.columns[i].substr(0, table.columns[i].find(' '));
}

std::string column_names(const Table& table, std::size_t count) {
  return listed(count, [&](std::size_t i) { return column_name(table, i); });
}

std::vector<Row> select(const Table& table, Database& database, const std::string& clauses,
                        const Cells& parameters) {
  return database.execute("SELECT " + column_names(table, table.columns.size() + 1) + " FROM " +
                              table.name + " " + clauses,
                          parameters);
}

bool intact(const Table& table, const Row& row) {
  const Cells& cells = row.cells();
  return cells.back() == Cell{hash_cells(table.name, {cells.begin(), cells.end() - 1})};
}

}  // namespace

void Table::create(Database& database) const {
  database.execute("CREATE TABLE " + name + " (" +
                   listed(columns.size(), [&](std::size_t i) { return columns[i] + " NOT NULL"; }) +
                   ", checksum BYTEA NOT NULL, PRIMARY KEY (" + column_names(*this, key_columns) +
                   "))");
}

void Table::put(Database& database, Cells cells) const {
  cells.emplace_back(hash_cells(name, cells));
  const auto placeholder = [](std::size_t i) { return '$' + std::to_string(i + 1); };
  const auto assignment = [&](std::size_t i) {
    return column_name(*this, key_columns + i) + " = " + placeholder(key_columns + i);
  };
  database.execute("INSERT INTO " + name + " (" + column_names(*this, cells.size()) + ") VALUES (" +
                       listed(cells.size(), placeholder) + ") ON CONFLICT (" +
                       column_names(*this, key_columns) + ") DO UPDATE SET " +
                       listed(cells.size() - key_columns, assignment),
                   cells);
}

std::vector<Row> Table::get(Database& database, const std::string& clauses,
                            const Cells& parameters) const {
  std::vector<Row> rows = select(*this, database, clauses, parameters);
  if (!std::ranges::all_of(rows, [&](const Row& row) { return intact(*this, row); })) {
    throw damaged(what);
  }
  return rows;
}

std::vector<Row> Table::get_unless_hidden(Database& database, const std::string& column,
                                          const std::string& clauses,
                                          const Cells& parameters) const {
  if (database.may_read(name, column)) return get(database, clauses, parameters);
  const auto visible = [&](std::size_t i) {
    return (column_name(*this, i) == column ? "''::bytea AS " : "") + column_name(*this, i);
  };
  return database.execute(
      "SELECT " + listed(columns.size(), visible) + " FROM " + name + " " + clauses, parameters);
}

std::vector<Row> Table::get_intact(Database& database, const std::string& clauses,
                                   const Cells& parameters) const {
  std::vector<Row> rows = select(*this, database, clauses, parameters);
  std::erase_if(rows, [&](const Row& row) { return !intact(*this, row); });
  return rows;
}

Row Table::row_without_key_id(Cells cells) const {
  std::vector<std::string> names;
  for (std::size_t i = 1; i < columns.size(); ++i) names.push_back(column_name(*this, i));
  return {std::move(names), std::move(cells)};
}

void Table::erase(Database& database, const std::string& clauses, const Cells& parameters) const {
  database.execute("DELETE FROM " + name + " " + clauses, parameters);
}

}  // namespace hbsign::state
