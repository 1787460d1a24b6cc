// The tables of a store, the same on every engine. docs/store-format.md explains each column.
#pragma once

#include "state/sql/table.hpp"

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

// Whether the database holds a store. Throws Error if that is of a newer format.
bool has_schema(Database& database);

}  // namespace hbsign::state
