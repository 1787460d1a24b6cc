#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_init(const Arguments& arguments) {
  const std::string id = open_or_create_store(arguments).id_for_splits();
  report({{"store_id", id}}, {id});
  return 0;
}

}  // namespace

Command init_command() {
  return {"init",
          "Create an empty store, and print its id",
          "A store that exists is left as it is. Its id is what \"hbsign key split --for\" takes, "
          "so it gives none for a store that could not import.",
          {},
          {"hbsign init --store /mnt/backup/store.db --witness /var/lib/backup-witness"},
          run_init};
}

}  // namespace hbsign::app
