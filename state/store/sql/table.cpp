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

}  // namespace

Table::Table(std::string table_name, std::string what_a_row_is,
             const std::vector<std::string>& columns, std::size_t key_columns)
    : name{std::move(table_name)}, what{std::move(what_a_row_is)} {
  for (const std::string& column : columns) columns_.push_back(column.substr(0, column.find(' ')));
  after_key_id_ = std::make_shared<std::vector<std::string>>(columns_.begin() + 1, columns_.end());

  const std::size_t count = columns.size() + 1;
  const auto named = [&](std::size_t i) { return i < columns_.size() ? columns_[i] : "checksum"; };
  const auto declared = [&](std::size_t i) { return columns[i] + " NOT NULL"; };
  const auto placeholder = [](std::size_t i) { return '$' + std::to_string(i + 1); };
  const auto assignment = [&](std::size_t i) {
    return named(key_columns + i) + " = " + placeholder(key_columns + i);
  };
  create_ = "CREATE TABLE " + name + " (" + listed(columns.size(), declared) +
            ", checksum BYTEA NOT NULL, PRIMARY KEY (" + listed(key_columns, named) + "))";
  upsert_ = "INSERT INTO " + name + " (" + listed(count, named) + ") VALUES (" +
            listed(count, placeholder) + ") ON CONFLICT (" + listed(key_columns, named) +
            ") DO UPDATE SET " + listed(count - key_columns, assignment);
  select_ = "SELECT " + listed(count, named) + " FROM " + name + " ";
}

bool Table::is_intact(const Row& row) const {
  const Cells& cells = row.cells();
  return cells.back() == Cell{hash_first_cells(name, cells, cells.size() - 1)};
}

void Table::create(Database& database) const { database.execute(create_); }

void Table::put(Database& database, Cells cells) const {
  cells.emplace_back(hash_cells(name, cells));
  database.execute(upsert_, cells);
}

std::vector<Row> Table::get(Database& database, const std::string& clauses,
                            const Cells& parameters) const {
  std::vector<Row> rows = database.execute(select_ + clauses, parameters);
  if (!std::ranges::all_of(rows, [&](const Row& row) { return is_intact(row); }))
    throw damaged(what);
  return rows;
}

std::vector<Row> Table::get_unless_hidden(Database& database, const std::string& column,
                                          const std::string& clauses,
                                          const Cells& parameters) const {
  if (database.may_read(name, column)) return get(database, clauses, parameters);
  const auto visible = [&](std::size_t i) {
    return (columns_[i] == column ? "''::bytea AS " : "") + columns_[i];
  };
  return database.execute(
      "SELECT " + listed(columns_.size(), visible) + " FROM " + name + " " + clauses, parameters);
}

std::vector<Row> Table::get_intact(Database& database, const std::string& clauses,
                                   const Cells& parameters) const {
  std::vector<Row> rows = database.execute(select_ + clauses, parameters);
  std::erase_if(rows, [&](const Row& row) { return !is_intact(row); });
  return rows;
}

Row Table::row_without_key_id(Cells cells) const { return {after_key_id_, std::move(cells)}; }

void Table::erase(Database& database, const std::string& clauses, const Cells& parameters) const {
  database.execute("DELETE FROM " + name + " " + clauses, parameters);
}

}  // namespace hbsign::state
