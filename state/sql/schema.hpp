// The tables of a store, the same on every engine. docs/store-format.md explains each column.
#pragma once

#include "state/sql/table.hpp"

namespace hbsign::state {

// Raised, with a migration, whenever the meaning of anything stored changes.
inline constexpr std::uint64_t store_format = 1;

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
