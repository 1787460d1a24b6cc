// Tables whose rows end in a checksum of their other cells, so that no damaged row is acted on.
#pragma once

#include "state/store/sql/database.hpp"

namespace hbsign::state {

class Table {
 public:
  // `columns` have their types, begin with the primary key's `key_columns`, and lack the checksum.
  Table(std::string table_name, std::string what_a_row_is, const std::vector<std::string>& columns,
        std::size_t key_columns);

  const std::string name;
  const std::string what;  // For messages: "a reservation".

  void create(Database& database) const;

  // Inserts a row, or replaces the one with the same primary key.
  void put(Database& database, Cells cells) const;

  // The rows that `clauses` ("WHERE ...") selects. Throws Error if one is damaged.
  std::vector<Row> get(Database& database, const std::string& clauses,
                       const Cells& parameters) const;

  // The same for a role that may be unable to read one BYTEA column. It then gets empty bytes
  // there, and rows whose checksums cannot be checked.
  std::vector<Row> get_unless_hidden(Database& database, const std::string& column,
                                     const std::string& clauses, const Cells& parameters) const;

  // The same for what can be computed again: damaged rows are left out.
  std::vector<Row> get_intact(Database& database, const std::string& clauses,
                              const Cells& parameters) const;

  // Cells from elsewhere, for every column but the first, so that they can be read by name.
  Row row_without_key_id(Cells cells) const;

  void erase(Database& database, const std::string& clauses, const Cells& parameters) const;

 private:
  bool is_intact(const Row& row) const;

  std::vector<std::string> columns_;  // Their names, without the checksum.
  Row::Columns after_key_id_;
  std::string create_;
  std::string upsert_;
  std::string select_;
};

}  // namespace hbsign::state
