#include "app/cli/changes.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_witness(const Arguments& arguments) {
  const state::Author author = author_from(arguments);
  const state::KeyInfo key = state::move_witness(unlock(arguments, named_key(arguments)),
                                                 arguments.required("--to"), author);
  Json fields = key_fields(key);
  std::vector<std::string> lines{"Key " + in_quotes(key.name) + " has moved to its new witness",
                                 "  From now on, name that one with --witness or HBSIGN_WITNESS"};
  std::vector<std::string> others;
  for (const state::Key& other : open_store(arguments).keys()) {
    const std::optional<state::WitnessHead> head = other.status().witness_head;
    if (!head || head->left) continue;
    others.push_back(other.info().name);
    lines.push_back("  Key " + in_quotes(others.back()) + " is still at the old one; move it too");
  }
  fields["still_to_move"] = others;
  report(fields, lines);
  return 0;
}

}  // namespace

Command key_witness_command() {
  return {"key witness",
          "Move a key to another witness, with its log",
          "Stop the key's signers first. Every copy of the store that still names the old witness "
          "freezes. If this is interrupted, run the same command again.",
          {key_name_argument,
           {"--to", "LOCATION", "A directory, a postgresql:// URL or s3://BUCKET/PREFIX",
            Takes::one, true},
           note_option},
          {"hbsign key witness release --to s3://signing/witness"},
          run_witness};
}

}  // namespace hbsign::app
