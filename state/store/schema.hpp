// The tables of a store, the same on every engine. docs/store-format.md explains each column.
#pragma once

#include "state/store/sql/table.hpp"

namespace hbsign::state {

struct Schema {
  Table store;
  Table keys;
  Table log;
  Table reservations;
  Table searches;
  Table splits;
  Table links;
  Table nodes;
};

const Schema& schema();

void create_schema(Database& database);

// 0 if the database holds no store. Throws Error if that is of a newer format.
std::uint64_t format_of(Database& database);

}  // namespace hbsign::state
