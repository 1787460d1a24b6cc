#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

void warn_unless_it_may_import(const state::Store& store) try {
  if (store.may_import()) return;
  warn(
      "this store cannot import, so a range split off for it would be lost; name the witness "
      "that it was created with, or make a new store");
} catch (const Error& error) {
  warn(std::string{"cannot tell whether this store can import: "} + error.what());
}

int run_init(const Arguments& arguments) {
  const state::Store store = open_or_create_store(arguments);
  const std::string id = store.id();
  warn_unless_it_may_import(store);
  report({{"store_id", id}}, {id});
  return 0;
}

}  // namespace

Command init_command() {
  return {"init",
          "Create an empty store, and print its id",
          "A store that exists is left as it is. Its id is what \"hbsign key split --for\" takes.",
          {},
          {"hbsign init --store /mnt/backup/store.db --witness /var/lib/backup-witness"},
          run_init};
}

}  // namespace hbsign::app
