#include "state/store/schema.hpp"

#include "state/store/store.hpp"

namespace hbsign::state {

const Schema& schema() {
  static const Schema tables{
      .store = {"hbsign_store",
                "the store's identity",
                {"id BIGINT", "store_id TEXT", "witnessed BIGINT", "placement TEXT"},
                1},
      .keys = {"hbsign_keys",
               "a key's record",
               {"id BIGINT", "name BYTEA UNIQUE", "params TEXT", "public_key BYTEA",
                "sealed_seed BYTEA", "formats TEXT", "range_id TEXT", "first_index BIGINT",
                "next_index BIGINT", "end_index BIGINT", "void_below BIGINT", "state TEXT",
                "witnessed BIGINT", "placement TEXT", "sequence BIGINT", "head BYTEA",
                "anchor BYTEA"},
               1},
      .log = {"hbsign_log",
              "a log entry",
              {"key_id BIGINT", "sequence BIGINT", "time_us BIGINT", "event TEXT",
               "first_index BIGINT", "index_count BIGINT", "file BYTEA", "sha256 BYTEA",
               "request_id BYTEA", "detail TEXT", "evidence BYTEA", "previous BYTEA"},
              2},
      .reservations = {"hbsign_reservations",
                       "a reservation",
                       {"key_id BIGINT", "signature_index BIGINT", "request_id BYTEA",
                        "request BYTEA", "item BIGINT", "file BYTEA", "sha256 BYTEA", "tuned TEXT",
                        "counter BIGINT", "trials BIGINT", "digest BYTEA", "chain_steps BIGINT",
                        "signature BYTEA"},
                       2},
      .searches = {"hbsign_searches",
                   "a search checkpoint",
                   {"key_id BIGINT", "signature_index BIGINT", "job BYTEA", "next_counter BIGINT",
                    "best_counter BIGINT", "chain_steps BIGINT", "elapsed_ms BIGINT"},
                   2},
      .splits = {"hbsign_splits",
                 "the record of a split",
                 {"key_id BIGINT", "first_index BIGINT", "end_index BIGINT", "range_id TEXT",
                  "destination TEXT", "written BIGINT"},
                 2},
      .links = {"hbsign_links",
                "an upper-level signature",
                {"key_id BIGINT", "level BIGINT", "tree BIGINT", "link BYTEA"},
                3},
      .nodes = {"hbsign_nodes",
                "the node cache",
                {"key_id BIGINT", "level BIGINT", "tree BIGINT", "chunk BIGINT", "nodes BYTEA"},
                4},
  };
  return tables;
}

void create_schema(Database& database) {
  const Schema& tables = schema();
  for (const Table* table : {&tables.store, &tables.keys, &tables.log, &tables.reservations,
                             &tables.searches, &tables.splits, &tables.links, &tables.nodes}) {
    table->create(database);
  }
  database.execute("CREATE INDEX hbsign_requests ON hbsign_reservations (key_id, request_id)");
  database.set_format(store_format);
}

std::uint64_t format_of(Database& database) {
  const std::uint64_t format = database.format();
  if (format > store_format) {
    throw Error{Failure::unsafe,
                "the store has format " + std::to_string(format) +
                    ", which is newer than this hbsign's format " + std::to_string(store_format),
                "upgrade hbsign; nothing was changed"};
  }
  return format;
}

}  // namespace hbsign::state
